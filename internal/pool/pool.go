// Package pool decides which checks may run, and runs them outside Reconcile.
//
// A check asks for a place with Request, and is woken when it has one. It then
// calls Start, is woken again when the run ends, and keeps its place, and so
// its Stack, until it calls Release.
package pool

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Ticket asks for a place.
type Ticket struct {
	Check types.NamespacedName
	Stack string
	// Policy's checks share PolicyLimit places.
	Policy      string
	PolicyLimit int
	// Urgent tickets go before all others.
	Urgent bool
	// Light tickets run nothing. They need only their Stack, and no cap applies.
	Light bool
	// Since orders a namespace's tickets, earliest first.
	Since time.Time
}

// Run is a started run. Label is what Start was given, and Result is set once Done.
type Run[L, R any] struct {
	Label  L
	Done   bool
	Result R
}

// place is a granted ticket.
type place[L, R any] struct {
	Ticket
	run      *Run[L, R]
	cancel   context.CancelFunc
	released bool
}

// Pool holds the caps: one place per Stack, a limit per policy, and one in all.
type Pool[L, R any] struct {
	size int
	wake func(types.NamespacedName)

	mu     sync.Mutex
	queue  queue
	places map[types.NamespacedName]*place[L, R]
	usage  usage
	runs   sync.WaitGroup
}

// New makes a pool with size places. wake must not block or call the pool.
func New[L, R any](size int, wake func(types.NamespacedName)) *Pool[L, R] {
	return &Pool[L, R]{size: size, wake: wake, queue: newQueue(), usage: newUsage(), places: map[types.NamespacedName]*place[L, R]{}}
}

// Request queues the ticket, in place of any earlier one of its check, and reports whether it has a place to use.
func (p *Pool[L, R]) Request(ticket Ticket) bool {
	p.mu.Lock()
	defer p.mu.Unlock()

	if held := p.places[ticket.Check]; held != nil && held.run == nil {
		if ticket.Light || !held.Light {
			return true
		}
		p.vacate(held)
	}
	p.queue.put(ticket)
	p.grant(ticket.Check)
	held := p.places[ticket.Check]
	return held != nil && held.run == nil
}

// Start runs work in the place that Request gave. Releasing the place, or the end of ctx, cancels it.
func (p *Pool[L, R]) Start(ctx context.Context, check types.NamespacedName, label L, work func(context.Context) R) {
	p.mu.Lock()
	defer p.mu.Unlock()

	held := p.places[check]
	if held == nil || held.run != nil {
		return
	}
	ctx, held.cancel = context.WithCancel(ctx)
	held.run = &Run[L, R]{Label: label}
	p.runs.Go(func() {
		result := work(ctx)
		p.mu.Lock()
		defer p.mu.Unlock()
		held.cancel()
		held.run.Done, held.run.Result = true, result
		if held.released {
			p.vacate(held)
			p.grant(types.NamespacedName{})
			return
		}
		p.wake(check)
	})
}

// Peek returns the check's run, if it has started one and not released it.
func (p *Pool[L, R]) Peek(check types.NamespacedName) (Run[L, R], bool) {
	p.mu.Lock()
	defer p.mu.Unlock()

	held := p.places[check]
	if held == nil || held.run == nil || held.released {
		return Run[L, R]{}, false
	}
	return *held.run, true
}

// Release gives up the check's ticket or place. A run that is still going is
// cancelled, and its place is free once it has stopped.
func (p *Pool[L, R]) Release(check types.NamespacedName) {
	p.mu.Lock()
	defer p.mu.Unlock()

	p.queue.remove(check)
	held := p.places[check]
	switch {
	case held == nil:
	case held.run != nil && !held.run.Done:
		held.released = true
		held.cancel()
	default:
		p.vacate(held)
		p.grant(types.NamespacedName{})
	}
}

// Depth counts the tickets that wait and the places that are taken.
func (p *Pool[L, R]) Depth() (queued, running int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.queue.tickets), p.usage.total
}

// Wait returns once every run has stopped.
func (p *Pool[L, R]) Wait() { p.runs.Wait() }

func (p *Pool[L, R]) vacate(held *place[L, R]) {
	delete(p.places, held.Check)
	p.usage.add(held.Ticket, -1)
}

// grant hands out every place that can be, and wakes their checks, but for the one that is asking.
func (p *Pool[L, R]) grant(asking types.NamespacedName) {
	for {
		ticket, found := p.queue.next(&p.usage, p.size)
		if !found {
			return
		}
		p.queue.remove(ticket.Check)
		p.places[ticket.Check] = &place[L, R]{Ticket: ticket}
		p.usage.add(ticket, 1)
		if ticket.Check != asking {
			p.wake(ticket.Check)
		}
	}
}
