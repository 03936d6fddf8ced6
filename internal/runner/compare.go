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

// comparison compares what the state or the program expects with the live object.
// Refreshes and plans both use it in this direction, so that their paths match.
type comparison struct {
	provider       provider
	expected, live value.State
	// previewed says that the expected outputs come from a preview, not from the state.
	previewed bool
	// withheld is the expected outputs as Pulumi masks them, if those above are unmasked.
	withheld *value.Value
}

// providerDiff is one entry of the provider's detailed diff.
type providerDiff struct {
	path   propertypath.Path
	change report.Change
}

// providerDiffsOf reads the provider's diff, from Old to New. A diff with no path covers the whole resource.
func providerDiffsOf(step apitype.StepEventMetadata) []providerDiff {
	var flagged []providerDiff
	for _, path := range slices.Sorted(maps.Keys(step.DetailedDiff)) {
		kind, change := string(step.DetailedDiff[path].Kind), report.Changed
		if strings.HasPrefix(kind, "add") {
			change = report.Added
		} else if strings.HasPrefix(kind, "delete") {
			change = report.Removed
		}
		flagged = append(flagged, providerDiff{parseProviderPath(path), change})
	}
	if len(flagged) == 0 {
		for _, key := range step.Diffs {
			flagged = append(flagged, providerDiff{propertypath.Path{propertypath.Key(key)}, report.Changed})
		}
	}
	if len(flagged) == 0 {
		return []providerDiff{{nil, report.Changed}}
	}
	return flagged
}

// parseProviderPath uses Pulumi's own parser, since that is the syntax that providers use.
func parseProviderPath(text string) propertypath.Path {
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

// reported turns the provider's diff into exact differences. It leaves out
// reordered lists, and empty values that were absent or the reverse.
func (c comparison) reported(flagged []providerDiff) []report.Difference {
	var differences []report.Difference
	byRoot := map[string][]providerDiff{}
	for _, entry := range flagged {
		if c.isComputed(entry.path) {
			continue
		}
		if c.anyAt(entry.path, value.IsWithheld) {
			differences = append(differences, secretDifference(entry))
			continue
		}
		// Providers quote unusual keys inconsistently. A path that does not exist falls back to its nearest parent.
		for len(entry.path) > 0 && !c.anyAt(entry.path, func(v *value.Value) bool { return v != nil }) {
			entry.path = entry.path[:len(entry.path)-1]
		}
		root := entry.path.OutermostList().String()
		byRoot[root] = append(byRoot[root], entry)
	}
	for _, root := range slices.Sorted(maps.Keys(byRoot)) {
		differences = append(differences, c.explain(byRoot[root])...)
	}
	return deduplicate(differences)
}

// isComputed is true of an output that no program sets, and that the provider names only because an update would renew it.
func (c comparison) isComputed(path propertypath.Path) bool {
	if len(path) == 0 || c.expected.Inputs.At(path[:1]) != nil || c.live.Inputs.At(path[:1]) != nil {
		return false
	}
	expected, live := c.expected.Outputs.At(path[:1]), c.live.Outputs.At(path[:1])
	return c.isBookkeeping(path) || value.IsUnknown(expected) || live != nil && value.Identical(expected, live) && !live.Has(value.IsWithheld)
}

// explain finds the differences behind the diff entries of one list, or of one path outside any list.
func (c comparison) explain(flagged []providerDiff) []report.Difference {
	changes, accounted := c.changesUnder(flagged[0].path.OutermostList(), newPathIndex(flagged))
	var differences []report.Difference
	for _, change := range changes {
		differences = append(differences, c.describe(change))
	}
	if len(differences) > 0 {
		return differences
	}
	// No visible value differs. Trust the provider, unless the values differ only in order or emptiness.
	for _, entry := range flagged {
		switch {
		case c.anyAt(entry.path, func(v *value.Value) bool { return v.Has(value.IsWithheld) }):
			differences = append(differences, secretDifference(entry))
		case !accounted:
			differences = append(differences, report.Difference{Path: formatPath(entry.path), Change: entry.change})
		}
	}
	return differences
}

// changesUnder compares the first pair of views that differ at all, and reports whether any did.
func (c comparison) changesUnder(root propertypath.Path, flagged pathIndex) ([]value.Change, bool) {
	expected := value.State{Inputs: c.expected.Inputs.At(root), Outputs: c.expected.Outputs.At(root)}
	live := value.State{Inputs: c.live.Inputs.At(root), Outputs: c.live.Outputs.At(root)}

	if changes, ok := c.fromFullList(root, expected, live, flagged); ok {
		return changes, true
	}
	if !value.Identical(expected.Inputs, live.Inputs) {
		changes := value.Diff(root, expected.Inputs, live.Inputs)
		// A change in a list that the provider left out is under ignoreChanges, or is the same value normalized.
		kept := filter(changes, func(ch value.Change) bool { return ch.Moved || ch.IsItem() || flagged.overlap(ch.Path) })
		if len(kept) > 0 {
			return kept, true
		}
		return changes, true
	}

	// Some providers read outputs only.
	baseline := expected.Outputs
	if c.previewed && expected.Inputs != nil || value.Identical(baseline, live.Outputs) {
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

// fromFullList serves providers that cut a live list to the declared one,
// position by position. When items are added, removed or moved, only the outputs show it.
func (c comparison) fromFullList(root propertypath.Path, expected, live value.State, flagged pathIndex) ([]value.Change, bool) {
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
			// unreported covers the additions that the provider leaves out.
			return ch.IsItem() && flagged.overlap(ch.Path)
		}
		return c.expected.Inputs.Declares(ch.Path) && (ch.Moved || ch.IsItem() || flagged.overlap(ch.Path))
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
	d := report.Difference{Path: formatPath(ch.Path), Change: report.Changed, Unknown: ch.Expected.Has(value.IsUnknown)}
	if ch.Expected == nil {
		d.Change = report.Added
	} else if ch.Live == nil {
		d.Change = report.Removed
	}
	// A value that is secret in one view is not shown from another.
	if value.IsSecret(ch.Expected) || value.IsSecret(ch.Live) || c.anyAt(ch.Path, value.IsWithheld) || c.withheld.At(ch.Path).Has(value.IsWithheld) {
		return secretDifference(providerDiff{ch.Path, d.Change})
	}
	d.Old, d.OldDigest = ch.Expected.Display(), ch.Expected.Digest()
	d.New, d.NewDigest = ch.Live.Display(), ch.Live.Digest()
	d.Secret = ch.Expected.Has(value.IsSecret) || ch.Live.Has(value.IsSecret)
	return d
}

func secretDifference(at providerDiff) report.Difference {
	d := report.Difference{Path: formatPath(at.path), Change: at.change, Secret: true}
	if at.change != report.Added {
		d.Old = report.Masked
	}
	if at.change != report.Removed {
		d.New = report.Masked
	}
	return d
}

// formatPath prints a path, or its nearest parent that fits in a report.
func formatPath(path propertypath.Path) string {
	for ; ; path = path[:len(path)-1] {
		if text := path.String(); len(text) <= report.MaxPathBytes {
			return text
		}
	}
}

// mirrors are maps in which a provider repeats another, with its own defaults added.
var mirrors = map[string]string{
	"tagsAll": "tags", "effectiveLabels": "labels", "pulumiLabels": "labels", "effectiveAnnotations": "annotations",
}

// deduplicate leaves one difference for each path, and none that only mirrors another or has equal sides.
func deduplicate(differences []report.Difference) []report.Difference {
	slices.SortStableFunc(differences, func(a, b report.Difference) int { return strings.Compare(a.Path, b.Path) })
	differences = slices.CompactFunc(differences, func(a, b report.Difference) bool { return a.Path == b.Path })
	positions := map[string]int{}
	for i, d := range differences {
		positions[d.Path] = i
	}
	var kept []report.Difference
	for _, d := range differences {
		end := strings.IndexAny(d.Path, ".[")
		if end <= 0 || mirrors[d.Path[:end]] == "" {
			continue
		}
		if own, found := positions[mirrors[d.Path[:end]]+d.Path[end:]]; found {
			// A changed default is new to the resource's own map, and only the mirror has its old value.
			if d.Change == report.Changed && differences[own].Change == report.Added {
				differences[own].Change, differences[own].Old, differences[own].OldDigest = d.Change, d.Old, d.OldDigest
			}
			delete(positions, d.Path)
		}
	}
	for _, d := range differences {
		if _, stays := positions[d.Path]; stays && (d.OldDigest == "" || d.OldDigest != d.NewDigest || d.Secret) {
			kept = append(kept, d)
		}
	}
	return kept
}

// pathIndex tests whether a path overlaps any of a set, without a scan.
type pathIndex struct{ exact, above map[string]bool }

func newPathIndex(flagged []providerDiff) pathIndex {
	index := pathIndex{map[string]bool{}, map[string]bool{}}
	for _, entry := range flagged {
		index.exact[entry.path.String()] = true
		for length := range entry.path {
			index.above[entry.path[:length].String()] = true
		}
	}
	return index
}

func (index pathIndex) overlap(path propertypath.Path) bool {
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
