package runner

import (
	"slices"

	"plumbline.dev/plumbline/internal/propertypath"
	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/runner/mirror"
	"plumbline.dev/plumbline/internal/runner/value"
)

// absorbed finds the known drift of a resource that a refresh has written into the state, where comparing no longer shows it.
func (c *collector) absorbed(urn string, both comparison) (found []report.Absorbed) {
	for _, known := range c.known[urn] {
		path := propertypath.Concrete(known.Path)
		if known.Path == report.RevisionPath && report.URNType(urn) == report.ReleaseType {
			path = propertypath.Concrete("status.revision")
		}
		live := withDigest(both.live.Outputs, path, known.ActualDigest)
		switch {
		case len(path) == 0, isPutBack(both.live, path, known), isPutBack(both.expected, path, known):
		case both.declares(path):
			found = append(found, report.Absorbed{URN: urn, Declared: true, Difference: report.Difference{Path: known.Path, Change: known.Change}})
		case known.Change == report.Removed && known.ExpectedDigest != "",
			live != nil && withDigest(both.expected.Outputs, path, known.ActualDigest) != nil:
			found = append(found, stillThere(urn, both, known, live))
		}
	}
	return found
}

func stillThere(urn string, both comparison, known report.Known, live *value.Value) report.Absorbed {
	d := both.describe(value.Change{Path: propertypath.Concrete(known.Path), Live: live})
	d.Change, d.OldDigest, d.Origin = known.Change, known.ExpectedDigest, report.UnsetProperty
	if d.Old = ""; known.Change != report.Added {
		d.Old = report.Overwritten
	}
	return report.Absorbed{URN: urn, Difference: d}
}

// absorbedItems is absorbed for the lists that a parent's siblings can declare items of.
func (c *collector) absorbedItems(p parent) (found []report.Absorbed) {
	for _, property := range c.mirrors.PropertiesOf(p.Kind) {
		name := property.NameIn(p.both.trees()...)
		if name == "" || p.both.expected.Inputs.Field(name) != nil {
			continue
		}
		claims, path := c.mirrors.ClaimsOn(p.Resource, property), propertypath.Path{propertypath.Key(name)}
		ours := func(known report.Known) bool { return path.Covers(propertypath.Concrete(known.Path)) }
		if !property.Items && !claims.Whole {
			continue
		}
		for _, known := range filter(c.known[p.URN], ours) {
			matches := func(item mirror.Item) bool { return !claims.Cover(item) && item.Value.Digest() == known.ActualDigest }
			live := filter(property.Itemize(p.both.live.Outputs.Field(name), p.ID), matches)
			if len(live) > 0 && slices.ContainsFunc(property.Itemize(p.both.expected.Outputs.Field(name), p.ID), matches) {
				found = append(found, stillThere(p.URN, p.both, known, live[0].Value))
			}
		}
		c.known[p.URN] = slices.DeleteFunc(c.known[p.URN], ours)
	}
	return append(found, c.absorbed(p.URN, p.both)...)
}

// declares reports whether the state's inputs have the path. A provider that hides a list's extra items leaves them out of its inputs.
func (c comparison) declares(path propertypath.Path) bool {
	inputs := c.expected.Inputs
	if _, isItem := path[len(path)-1].Index(); !isItem {
		// A refresh takes a declared key that was removed out of the inputs too.
		return inputs.At(path) != nil || c.expected.Outputs.At(path) == nil && inputs.At(path[:1]) != nil
	}
	list := inputs.At(path[:len(path)-1])
	return value.IsWithheld(list) || list != nil && len(list.List()) >= len(c.expected.Outputs.At(path[:len(path)-1]).List())
}

func isPutBack(view value.State, path propertypath.Path, known report.Known) bool {
	has := func(digest string) bool {
		return withDigest(view.Inputs, path, digest) != nil || withDigest(view.Outputs, path, digest) != nil
	}
	if known.Change == report.Added {
		return !has(known.ActualDigest) && (known.ActualDigest != "" || view.Outputs.At(path).IsEmpty())
	}
	return has(known.ExpectedDigest)
}

// withDigest finds the value at the path, if it has that digest. A list's item may have moved. No value has an empty digest.
func withDigest(tree *value.Value, path propertypath.Path, digest string) *value.Value {
	candidates := []*value.Value{tree.At(path)}
	if _, isItem := path[len(path)-1].Index(); isItem {
		candidates = tree.At(path[:len(path)-1]).List()
	}
	if i := slices.IndexFunc(candidates, func(v *value.Value) bool { return digest != "" && v.Digest() == digest }); i >= 0 {
		return candidates[i]
	}
	return nil
}
