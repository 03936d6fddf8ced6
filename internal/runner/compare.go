package runner

import (
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"plumbline.dev/plumbline/internal/propertypath"
	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/runner/value"
)

// comparison sets what is expected of a resource, by the state or the program,
// against the live object. Refreshes and plans both go through it in this one
// direction, so that they spell a path alike.
type comparison struct {
	provider       provider
	expected, live value.State
	// previewed says that the expected outputs are a plan's guess, and not the state's.
	previewed bool
}

// claim is a path that the provider says differs.
type claim struct {
	path   propertypath.Path
	change report.Change
}

// claimsOf reads what the provider said, from Old to New. If it named no path, it claims the whole resource.
func claimsOf(step apitype.StepEventMetadata) []claim {
	var claims []claim
	for _, path := range slices.Sorted(maps.Keys(step.DetailedDiff)) {
		kind, change := string(step.DetailedDiff[path].Kind), report.Changed
		if strings.HasPrefix(kind, "add") {
			change = report.Added
		} else if strings.HasPrefix(kind, "delete") {
			change = report.Removed
		}
		claims = append(claims, claim{parseClaim(path), change})
	}
	if len(claims) == 0 {
		for _, key := range step.Diffs {
			claims = append(claims, claim{propertypath.Path{propertypath.Key(key)}, report.Changed})
		}
	}
	if len(claims) == 0 {
		return []claim{{nil, report.Changed}}
	}
	return claims
}

// parseClaim uses Pulumi's own parser, since providers write for that one.
func parseClaim(text string) propertypath.Path {
	elements, err := resource.ParsePropertyPath(text)
	if err != nil {
		return propertypath.Path{propertypath.Key(text)}
	}
	var path propertypath.Path
	for _, element := range elements {
		switch element := element.(type) {
		case int:
			path = append(path, propertypath.Index(element))
		case string:
			path = append(path, propertypath.Key(element))
		}
	}
	return path
}

func (c comparison) trees() []*value.Value {
	return []*value.Value{c.expected.Inputs, c.live.Inputs, c.expected.Outputs, c.live.Outputs}
}

func (c comparison) anyAt(path propertypath.Path, test func(*value.Value) bool) bool {
	return slices.ContainsFunc(c.trees(), func(tree *value.Value) bool { return test(tree.At(path)) })
}

// claimed turns the provider's claims into exact differences. A claim that
// comes down to a reordered list, or to empty against absent, gives none.
func (c comparison) claimed(claims []claim) []report.Difference {
	var differences []report.Difference
	byRoot := map[string][]claim{}
	for _, claim := range claims {
		if c.anyAt(claim.path, value.IsBlinded) {
			differences = append(differences, secretDifference(claim))
			continue
		}
		// Providers spell odd keys in odd ways. What leads nowhere stands for the nearest map that is there.
		for len(claim.path) > 0 && !c.anyAt(claim.path, func(v *value.Value) bool { return v != nil }) {
			claim.path = claim.path[:len(claim.path)-1]
		}
		root := claim.path.OutermostList().String()
		byRoot[root] = append(byRoot[root], claim)
	}
	for _, root := range slices.Sorted(maps.Keys(byRoot)) {
		differences = append(differences, c.explain(byRoot[root])...)
	}
	return withoutRepeats(differences)
}

// explain takes the claims within one list, or on one other path.
func (c comparison) explain(claims []claim) []report.Difference {
	changes, accounted := c.changesUnder(claims[0].path.OutermostList(), newClaimIndex(claims))
	var differences []report.Difference
	for _, change := range changes {
		differences = append(differences, c.describe(change))
	}
	if len(differences) > 0 {
		return differences
	}
	// Nothing visible differs. Unless that is explained, the provider knows better.
	for _, claim := range claims {
		switch {
		case c.anyAt(claim.path, func(v *value.Value) bool { return v.Has(value.IsBlinded) }):
			differences = append(differences, secretDifference(claim))
		case !accounted:
			differences = append(differences, report.Difference{Path: spell(claim.path), Change: claim.change})
		}
	}
	return differences
}

// changesUnder compares the first pair of views that differ at all, and reports whether any did.
func (c comparison) changesUnder(root propertypath.Path, claims claimIndex) ([]value.Change, bool) {
	expected := value.State{Inputs: c.expected.Inputs.At(root), Outputs: c.expected.Outputs.At(root)}
	live := value.State{Inputs: c.live.Inputs.At(root), Outputs: c.live.Outputs.At(root)}

	if changes, ok := c.fromUntrimmedList(root, expected, live, claims); ok {
		return changes, true
	}
	if !value.Identical(expected.Inputs, live.Inputs) {
		changes := value.Diff(root, expected.Inputs, live.Inputs)
		// What the provider passed over in a list is under ignoreChanges, or is one value written two ways.
		if kept := filter(changes, func(ch value.Change) bool { return ch.Moved || ch.IsItem() || claims.overlap(ch.Path) }); len(kept) > 0 {
			return kept, true
		}
		return changes, true
	}

	// Some providers read outputs only.
	baseline := expected.Outputs
	if c.previewed || value.Identical(baseline, live.Outputs) {
		baseline = expected.Inputs
	}
	if value.Identical(baseline, live.Outputs) {
		return nil, false
	}
	changes := value.Diff(root, baseline, live.Outputs)
	if len(root) > 0 {
		return changes, true
	}
	declared := filter(changes, func(ch value.Change) bool { return len(ch.Path) > 0 && c.expected.Inputs.Declares(ch.Path[:1]) })
	if len(declared) > 0 {
		return declared, true
	}
	return filter(changes, func(ch value.Change) bool { return !c.isBookkeeping(ch.Path) }), len(changes) == 0
}

// fromUntrimmedList serves providers that cut a live list to the declared one,
// position by position. Once items come, go or move, only the outputs tell what happened.
func (c comparison) fromUntrimmedList(root propertypath.Path, expected, live value.State, claims claimIndex) ([]value.Change, bool) {
	trims := c.provider.TrimsLists() || hasLongerList(live.Outputs, live.Inputs)
	if !trims || !expected.Outputs.Is(value.List) || !live.Outputs.Is(value.List) ||
		expected.Outputs.Has(value.IsUnknown) || value.Identical(expected.Outputs, live.Outputs) {
		return nil, false
	}
	changes := value.Diff(root, expected.Outputs, live.Outputs)
	if len(changes) > 0 && !slices.ContainsFunc(changes, func(ch value.Change) bool { return ch.Moved || ch.IsItem() }) {
		return nil, false
	}
	return filter(changes, func(ch value.Change) bool {
		if ch.Expected == nil {
			// Other additions are the provider's blind spot, which hidden covers.
			return ch.IsItem() && claims.overlap(ch.Path)
		}
		return c.expected.Inputs.Declares(ch.Path) && (ch.Moved || ch.IsItem() || claims.overlap(ch.Path))
	}), true
}

func hasLongerList(whole, trimmed *value.Value) bool {
	if whole.Is(value.List) && trimmed.Is(value.List) && len(whole.List()) > len(trimmed.List()) {
		return true
	}
	for i := range min(len(whole.List()), len(trimmed.List())) {
		if hasLongerList(whole.List()[i], trimmed.List()[i]) {
			return true
		}
	}
	return slices.ContainsFunc(trimmed.Keys(), func(key string) bool { return hasLongerList(whole.Field(key), trimmed.Field(key)) })
}

func (c comparison) describe(ch value.Change) report.Difference {
	d := report.Difference{Path: spell(ch.Path), Change: report.Changed, Unknown: ch.Expected.Has(value.IsUnknown)}
	if ch.Expected == nil {
		d.Change = report.Added
	} else if ch.Live == nil {
		d.Change = report.Removed
	}
	// A value that is secret in one view is not shown from another.
	if value.IsSecret(ch.Expected) || value.IsSecret(ch.Live) || c.anyAt(ch.Path, value.IsBlinded) {
		return secretDifference(claim{ch.Path, d.Change})
	}
	d.Old, d.OldDigest = ch.Expected.Display(), ch.Expected.Digest()
	d.New, d.NewDigest = ch.Live.Display(), ch.Live.Digest()
	d.Secret = ch.Expected.Has(value.IsSecret) || ch.Live.Has(value.IsSecret)
	return d
}

func secretDifference(at claim) report.Difference {
	d := report.Difference{Path: spell(at.path), Change: at.change, Secret: true}
	if at.change != report.Added {
		d.Old = report.Masked
	}
	if at.change != report.Removed {
		d.New = report.Masked
	}
	return d
}

// spell writes a path, or the longest start of it that a report can carry.
func spell(path propertypath.Path) string {
	for ; ; path = path[:len(path)-1] {
		if text := path.String(); len(text) <= report.MaxPathBytes {
			return text
		}
	}
}

// mirrors are maps in which a provider repeats another, with its own defaults added.
var mirrors = map[string]string{"tagsAll": "tags", "effectiveLabels": "labels", "pulumiLabels": "labels", "effectiveAnnotations": "annotations"}

// withoutRepeats leaves one difference for each path, and none that only mirrors another.
func withoutRepeats(differences []report.Difference) []report.Difference {
	slices.SortStableFunc(differences, func(a, b report.Difference) int { return strings.Compare(a.Path, b.Path) })
	differences = slices.CompactFunc(differences, func(a, b report.Difference) bool { return a.Path == b.Path })
	paths := map[string]bool{}
	for _, d := range differences {
		paths[d.Path] = true
	}
	return slices.DeleteFunc(differences, func(d report.Difference) bool {
		end := strings.IndexAny(d.Path, ".[")
		return end > 0 && mirrors[d.Path[:end]] != "" && paths[mirrors[d.Path[:end]]+d.Path[end:]]
	})
}

// claimIndex finds overlapping claims without a pass over all of them.
type claimIndex struct{ exact, above map[string]bool }

func newClaimIndex(claims []claim) claimIndex {
	index := claimIndex{map[string]bool{}, map[string]bool{}}
	for _, claim := range claims {
		index.exact[claim.path.String()] = true
		for length := range claim.path {
			index.above[claim.path[:length].String()] = true
		}
	}
	return index
}

func (index claimIndex) overlap(path propertypath.Path) bool {
	for length := range len(path) + 1 {
		if index.exact[path[:length].String()] {
			return true
		}
	}
	return index.above[path.String()]
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
