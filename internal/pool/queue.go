package pool

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// scoped is the name of a Stack or a policy.
type scoped struct{ namespace, name string }

// usage counts the places that are taken.
type usage struct {
	total       int
	byNamespace map[string]int
	byPolicy    map[scoped]int
	byStack     map[scoped]int
	byCheck     map[types.NamespacedName]int
	// lastServed is the value that grants had when a namespace last got a place.
	lastServed map[string]int
	grants     int
}

func newUsage() usage {
	return usage{
		byNamespace: map[string]int{}, byPolicy: map[scoped]int{}, byStack: map[scoped]int{},
		byCheck: map[types.NamespacedName]int{}, lastServed: map[string]int{},
	}
}

func (u *usage) add(t Ticket, delta int) {
	namespace := t.Check.Namespace
	count(u.byStack, scoped{namespace, t.Stack}, delta)
	count(u.byCheck, t.Check, delta)
	if t.Light {
		return
	}
	u.total += delta
	count(u.byNamespace, namespace, delta)
	count(u.byPolicy, scoped{namespace, t.Policy}, delta)
	if delta > 0 {
		u.grants++
		u.lastServed[namespace] = u.grants
	}
}

// isFree reports whether nothing holds the ticket's Stack, nor a place in its check's name.
func (u *usage) isFree(t *Ticket) bool {
	return u.byStack[scoped{t.Check.Namespace, t.Stack}] == 0 && u.byCheck[t.Check] == 0
}

func count[K comparable](counts map[K]int, key K, delta int) {
	if counts[key] += delta; counts[key] == 0 {
		delete(counts, key)
	}
}

// lane holds tickets that the same caps apply to, so that a full cap rules them all out at once.
type lane struct {
	policy scoped
	light  bool
}

func laneOf(t Ticket) lane { return lane{scoped{t.Check.Namespace, t.Policy}, t.Light} }

// queue holds the tickets that wait, each lane in order.
type queue struct {
	tickets map[types.NamespacedName]*Ticket
	lanes   map[lane][]*Ticket
}

func newQueue() queue {
	return queue{tickets: map[types.NamespacedName]*Ticket{}, lanes: map[lane][]*Ticket{}}
}

func (q *queue) put(t Ticket) {
	q.remove(t.Check)
	key := laneOf(t)
	at, _ := slices.BinarySearchFunc(q.lanes[key], &t, inLane)
	q.lanes[key] = slices.Insert(q.lanes[key], at, &t)
	q.tickets[t.Check] = &t
}

func (q *queue) remove(check types.NamespacedName) {
	t := q.tickets[check]
	if t == nil {
		return
	}
	delete(q.tickets, check)
	key := laneOf(*t)
	at, _ := slices.BinarySearchFunc(q.lanes[key], t, inLane)
	if q.lanes[key] = slices.Delete(q.lanes[key], at, at+1); len(q.lanes[key]) == 0 {
		delete(q.lanes, key)
	}
}

// next picks the ticket to serve, of those that no cap rules out.
func (q *queue) next(used *usage, size int) (Ticket, bool) {
	var best *Ticket
	for key, tickets := range q.lanes {
		if !key.light && (used.total >= size || used.byPolicy[key.policy] >= tickets[0].PolicyLimit) {
			continue
		}
		free := slices.IndexFunc(tickets, used.isFree)
		if free >= 0 && (best == nil || fairly(tickets[free], best, used) < 0) {
			best = tickets[free]
		}
	}
	if best == nil {
		return Ticket{}, false
	}
	return *best, true
}

// fairly puts urgent tickets first, then the namespace with the fewest places, then the one served longest ago.
func fairly(a, b *Ticket, used *usage) int {
	x, y := a.Check.Namespace, b.Check.Namespace
	return cmp.Or(byUrgency(a, b), cmp.Compare(used.byNamespace[x], used.byNamespace[y]),
		cmp.Compare(used.lastServed[x], used.lastServed[y]), cmp.Compare(x, y), inLane(a, b))
}

func inLane(a, b *Ticket) int {
	return cmp.Or(byUrgency(a, b), a.Since.Compare(b.Since), cmp.Compare(a.Stack, b.Stack), cmp.Compare(a.Check.Name, b.Check.Name))
}

func byUrgency(a, b *Ticket) int {
	switch {
	case a.Urgent == b.Urgent:
		return 0
	case a.Urgent:
		return -1
	default:
		return 1
	}
}
