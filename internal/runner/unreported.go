package runner

import (
	"plumbline.dev/plumbline/internal/propertypath"
	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/runner/value"
)

func (c comparison) isBookkeeping(path propertypath.Path) bool {
	return len(path) > 0 && c.provider.IsBookkeeping(path)
}

// changes lists how the live outputs differ from the expected ones, bookkeeping aside.
func (c comparison) changes() []value.Change {
	return filter(value.Diff(nil, c.expected.Outputs, c.live.Outputs), func(ch value.Change) bool {
		return len(ch.Path) > 0 && !c.isBookkeeping(ch.Path)
	})
}

func indexOf(differences []report.Difference) pathIndex {
	var flagged []providerDiff
	for _, d := range differences {
		flagged = append(flagged, providerDiff{path: propertypath.Concrete(d.Path)})
	}
	return newPathIndex(flagged)
}

// unreported finds the edits that the provider did not mention. It compares
// outputs, so what the cloud added at the last deployment is expected.
func (c comparison) unreported(known []report.Difference) (differences []report.Difference) {
	reported := indexOf(known)
	for _, ch := range c.changes() {
		if origin, isEdit := c.provider.OriginOf(ch, c.expected.Inputs, c.live.Outputs); isEdit && !reported.overlap(ch.Path) {
			d := c.describe(ch)
			d.Origin = origin
			differences = append(differences, d)
		}
	}
	return differences
}

// locate gives each difference's change of the outputs, which knows where the path is in the live object.
func (c comparison) locate(differences []report.Difference) []value.Change {
	if len(differences) == 0 {
		return nil
	}
	byPath := map[string]value.Change{}
	for _, ch := range c.changes() {
		byPath[formatPath(ch.Path)] = ch
	}
	located := make([]value.Change, len(differences))
	for i, d := range differences {
		var found bool
		if located[i], found = byPath[d.Path]; !found {
			path := propertypath.Concrete(d.Path)
			located[i] = value.Change{Path: path, LivePath: path, Shared: len(path), Live: c.live.Outputs.At(path)}
		}
	}
	return located
}

func (c comparison) attribute(differences []report.Difference) {
	for i, ch := range c.locate(differences) {
		c.provider.Attribute(&differences[i], ch, c.expected.Outputs, c.live.Outputs)
	}
}

// external compares a resource that the program only reads, and that therefore has no inputs.
// changedUnseen says that Pulumi saw a change, though the outputs in its event are the same.
func (c comparison) external(changedUnseen bool) []report.Difference {
	if c.provider.IsUnchanged(c.expected.Outputs, c.live.Outputs) {
		return nil
	}
	changedUnseen = changedUnseen || c.provider.IsSecret()
	var differences []report.Difference
	for _, ch := range value.Diff(nil, c.expected.Outputs, c.live.Outputs) {
		if !c.isBookkeeping(ch.Path) {
			differences = append(differences, c.describe(ch))
		}
	}
	if len(differences) > 0 || !changedUnseen {
		return differences
	}
	// What changed can only be a secret.
	for _, key := range c.live.Outputs.Keys() {
		if c.live.Outputs.Field(key).Has(value.IsWithheld) && key != "metadata" {
			differences = append(differences, secretDifference(providerDiff{propertypath.Path{propertypath.Key(key)}, report.Changed}))
		}
	}
	return differences
}
