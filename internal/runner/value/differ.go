package value

import (
	"slices"

	"plumbline.dev/plumbline/internal/propertypath"
)

// Change is one place where two values differ. Its path numbers list items as
// the expected value does, but for an item that only the live one has.
type Change struct {
	Path           propertypath.Path
	Expected, Live *Value
	// LivePath numbers list items as the live value does, but for an item that it lacks.
	LivePath propertypath.Path
	// Shared is the length of the part of the path that the expected value has.
	Shared int
	// Moved says that the change is inside an item that has another position in the live list.
	Moved bool
}

// child is the change one step further, between two values that may have other positions.
func (c Change) child(step, liveStep propertypath.Segment, expected, live *Value) Change {
	c.Path, c.LivePath, c.Expected, c.Live = c.Path.Child(step), c.LivePath.Child(liveStep), expected, live
	if expected != nil {
		c.Shared = len(c.Path)
	}
	return c
}

// IsItem reports whether a whole list item was added or removed.
func (c Change) IsItem() bool {
	if len(c.Path) == 0 || c.Expected != nil && c.Live != nil {
		return false
	}
	_, isIndex := c.Path[len(c.Path)-1].Index()
	return isIndex
}

// Diff lists the leaves and list items in which two values are not equivalent.
func Diff(path propertypath.Path, expected, live *Value) []Change {
	var d differ
	d.walk(Change{Path: path, LivePath: path, Shared: len(path), Expected: expected, Live: live})
	return d.changes
}

type differ struct{ changes []Change }

func (d *differ) walk(at Change) {
	expected, live := at.Expected, at.Live
	both := func(k Kind) bool {
		return (expected.Is(k) || expected.IsEmpty()) && (live.Is(k) || live.IsEmpty())
	}
	found := len(d.changes)
	switch {
	case equivalent(expected, live):
	case expected != nil && live != nil && (expected.Is(Withheld) || live.Is(Withheld)):
		// Only the provider can compare a secret with anything.
	case both(Object):
		keys := append(expected.Keys(), live.Keys()...)
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			step := propertypath.Key(key)
			d.walk(at.child(step, step, expected.Field(key), live.Field(key)))
		}
		if len(d.changes) == found && (expected.IsEmpty() || live.IsEmpty()) {
			d.changes = append(d.changes, at)
		}
	case both(List):
		d.walkList(at)
	default:
		d.changes = append(d.changes, at)
	}
}

func (d *differ) walkList(at Change) {
	expected, live := at.Expected.List(), at.Live.List()
	pairs := pairItems(expected, live)
	if pairs.allEquivalent {
		// The lists are not equivalent though their items are, so this is one whose order matters.
		d.changes = append(d.changes, at)
		return
	}
	for i, j := range pairs.liveOf {
		step := propertypath.Index(i)
		if j == unpaired {
			d.changes = append(d.changes, at.child(step, step, expected[i], nil))
			continue
		}
		item := at.child(step, propertypath.Index(j), expected[i], live[j])
		item.Moved = at.Moved || i != j
		d.walk(item)
	}
	for j, taken := range pairs.taken {
		if step := propertypath.Index(j); !taken {
			d.changes = append(d.changes, at.child(step, step, nil, live[j]))
		}
	}
}

const (
	unpaired = -1
	// maxSimilarityChecks keeps the search for edited items from taking quadratic time on a huge list.
	maxSimilarityChecks = 250_000
)

// pairing says which live item each expected item became.
type pairing struct {
	liveOf        []int
	taken         []bool
	allEquivalent bool
}

// pairItems pairs equivalent items, then items that look like edits of each other, then what shares a position.
func pairItems(expected, live []*Value) pairing {
	p := pairing{liveOf: slices.Repeat([]int{unpaired}, len(expected)), taken: make([]bool, len(live))}
	p.pairInPlace(func(i int) bool { return equivalent(expected[i], live[i]) })

	free := map[string][]int{}
	for _, j := range p.freeLive() {
		free[live[j].sum()] = append(free[live[j].sum()], j)
	}
	for _, i := range p.freeExpected() {
		if same := free[expected[i].sum()]; len(same) > 0 {
			p.pair(i, same[0])
			free[expected[i].sum()] = same[1:]
		}
	}
	restExpected, restLive := p.freeExpected(), p.freeLive()
	p.allEquivalent = len(restExpected)+len(restLive) == 0

	if len(restExpected)*len(restLive) <= maxSimilarityChecks {
		p.pairSimilar(expected, live)
	}
	p.pairInPlace(func(int) bool { return true })
	return p
}

func (p *pairing) pair(i, j int) { p.liveOf[i], p.taken[j] = j, true }

func (p *pairing) pairInPlace(fits func(i int) bool) {
	for _, i := range p.freeExpected() {
		if i < len(p.taken) && !p.taken[i] && fits(i) {
			p.pair(i, i)
		}
	}
}

// pairSimilar takes the closest pairs first, and of equals those that kept their place.
func (p *pairing) pairSimilar(expected, live []*Value) {
	type candidate struct{ i, j, score int }
	var candidates []candidate
	restLive := p.freeLive()
	for _, i := range p.freeExpected() {
		for _, j := range restLive {
			if score := 2 * similarity(expected[i], live[j]); score > 0 && i == j {
				candidates = append(candidates, candidate{i, j, score + 1})
			} else if score > 0 {
				candidates = append(candidates, candidate{i, j, score})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return b.score - a.score })
	for _, c := range candidates {
		if p.liveOf[c.i] == unpaired && !p.taken[c.j] {
			p.pair(c.i, c.j)
		}
	}
}

func (p *pairing) freeExpected() []int { return indexesOf(p.liveOf, unpaired) }
func (p *pairing) freeLive() []int     { return indexesOf(p.taken, false) }

func indexesOf[T comparable](items []T, want T) []int {
	var indexes []int
	for i, item := range items {
		if item == want {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// similarity is above zero for two maps that have one name, or else agree on at least half of their fields.
func similarity(a, b *Value) int {
	if !a.Is(Object) || !b.Is(Object) {
		return 0
	}
	same := 0
	for key, field := range a.fields {
		if !field.IsEmpty() && equivalent(field, b.Field(key)) {
			same++
		}
	}
	switch nameA, nameB := a.Field("name"), b.Field("name"); {
	case !nameA.IsEmpty() && equivalent(nameA, nameB):
		return same + len(a.fields)
	case !nameA.IsEmpty() && !nameB.IsEmpty(), 2*same < min(len(a.fields), len(b.fields)):
		return 0
	default:
		return same
	}
}
