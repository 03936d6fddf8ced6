package runner

import (
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"plumbline.dev/plumbline/internal/propertypath"
	"plumbline.dev/plumbline/internal/report"
)

// side is one view of a resource.
type side struct{ inputs, outputs *value }

// comparison sets what is expected of a resource, by the state or the program,
// against the live object. Refreshes and plans both go through it in this one
// direction, so that they spell a path alike.
type comparison struct {
	resourceType   string
	expected, live side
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

func (c comparison) trees() []*value {
	return []*value{c.expected.inputs, c.live.inputs, c.expected.outputs, c.live.outputs}
}

func (c comparison) anyAt(path propertypath.Path, test func(*value) bool) bool {
	return slices.ContainsFunc(c.trees(), func(tree *value) bool { return test(tree.at(path)) })
}

// claimed turns the provider's claims into exact differences. A claim that
// comes down to a reordered list, or to empty against absent, gives none.
func (c comparison) claimed(claims []claim) []report.Difference {
	var differences []report.Difference
	byRoot := map[string][]claim{}
	for _, claim := range claims {
		if c.anyAt(claim.path, isBlinded) {
			differences = append(differences, secretDifference(claim))
			continue
		}
		// Providers spell odd keys in odd ways. What leads nowhere stands for the nearest map that is there.
		for len(claim.path) > 0 && !c.anyAt(claim.path, func(v *value) bool { return v != nil }) {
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
		case c.anyAt(claim.path, func(v *value) bool { return v.has(isBlinded) }):
			differences = append(differences, secretDifference(claim))
		case !accounted:
			differences = append(differences, report.Difference{Path: spell(claim.path), Change: claim.change})
		}
	}
	return differences
}

// changesUnder compares the first pair of views that differ at all, and reports whether any did.
func (c comparison) changesUnder(root propertypath.Path, claims claimIndex) ([]change, bool) {
	expected := side{c.expected.inputs.at(root), c.expected.outputs.at(root)}
	live := side{c.live.inputs.at(root), c.live.outputs.at(root)}

	if changes, ok := c.fromUntrimmedList(root, expected, live, claims); ok {
		return changes, true
	}
	if !identical(expected.inputs, live.inputs) {
		changes := diff(root, expected.inputs, live.inputs)
		// What the provider passed over in a list is under ignoreChanges, or is one value written two ways.
		if kept := filter(changes, func(ch change) bool { return ch.moved || ch.isItem() || claims.overlap(ch.path) }); len(kept) > 0 {
			return kept, true
		}
		return changes, true
	}

	// Some providers read outputs only.
	baseline := expected.outputs
	if c.previewed || identical(baseline, live.outputs) {
		baseline = expected.inputs
	}
	if identical(baseline, live.outputs) {
		return nil, false
	}
	changes := diff(root, baseline, live.outputs)
	if len(root) > 0 {
		return changes, true
	}
	declared := filter(changes, func(ch change) bool { return len(ch.path) > 0 && c.expected.inputs.declares(ch.path[:1]) })
	if len(declared) > 0 {
		return declared, true
	}
	return filter(changes, func(ch change) bool { return !c.isBookkeeping(ch.path) }), len(changes) == 0
}

// fromUntrimmedList serves providers that cut a live list to the declared one,
// position by position. Once items come, go or move, only the outputs tell what happened.
func (c comparison) fromUntrimmedList(root propertypath.Path, expected, live side, claims claimIndex) ([]change, bool) {
	trims := c.isKubernetes() || hasLongerList(live.outputs, live.inputs)
	if !trims || !expected.outputs.is(list) || !live.outputs.is(list) ||
		expected.outputs.has(isUnknown) || identical(expected.outputs, live.outputs) {
		return nil, false
	}
	changes := diff(root, expected.outputs, live.outputs)
	if len(changes) > 0 && !slices.ContainsFunc(changes, func(ch change) bool { return ch.moved || ch.isItem() }) {
		return nil, false
	}
	return filter(changes, func(ch change) bool {
		if ch.expected == nil {
			// Other additions are the provider's blind spot, which hidden covers.
			return ch.isItem() && claims.overlap(ch.path)
		}
		return c.expected.inputs.declares(ch.path) && (ch.moved || ch.isItem() || claims.overlap(ch.path))
	}), true
}

func hasLongerList(whole, trimmed *value) bool {
	if whole.is(list) && trimmed.is(list) && len(whole.items) > len(trimmed.items) {
		return true
	}
	for i := range min(len(whole.list()), len(trimmed.list())) {
		if hasLongerList(whole.items[i], trimmed.items[i]) {
			return true
		}
	}
	return slices.ContainsFunc(trimmed.keys(), func(key string) bool { return hasLongerList(whole.field(key), trimmed.field(key)) })
}

func (c comparison) describe(ch change) report.Difference {
	d := report.Difference{Path: spell(ch.path), Change: report.Changed, Unknown: ch.expected.has(isUnknown)}
	if ch.expected == nil {
		d.Change = report.Added
	} else if ch.live == nil {
		d.Change = report.Removed
	}
	// A value that is secret in one view is not shown from another.
	if isSecret(ch.expected) || isSecret(ch.live) || c.anyAt(ch.path, isBlinded) {
		return secretDifference(claim{ch.path, d.Change})
	}
	d.Old, d.OldDigest = ch.expected.display(), ch.expected.digest()
	d.New, d.NewDigest = ch.live.display(), ch.live.digest()
	d.Secret = ch.expected.has(isSecret) || ch.live.has(isSecret)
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
