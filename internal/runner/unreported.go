package runner

import (
	"plumbline.dev/plumbline/internal/propertypath"
	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/runner/value"
)

func (c comparison) isBookkeeping(path propertypath.Path) bool {
	return len(path) > 0 && c.provider.IsBookkeeping(path, c.live.Outputs)
}

// unreported finds what was added to the live object that the provider did not
// mention: items of declared lists and, if asked, keys of declared maps. It
// compares outputs, so what the cloud added at the last deployment is expected.
func (c comparison) unreported(known []report.Difference, undeclaredKeys bool) []report.Difference {
	if c.provider.IsPartial() {
		return nil
	}
	var flagged []providerDiff
	for _, d := range known {
		flagged = append(flagged, providerDiff{path: propertypath.Concrete(d.Path)})
	}
	reported := newPathIndex(flagged)

	var differences []report.Difference
	for _, ch := range value.Diff(nil, c.expected.Outputs, c.live.Outputs) {
		if ch.Expected != nil || len(ch.Path) == 0 || c.isBookkeeping(ch.Path) || reported.overlap(ch.Path) {
			continue
		}
		d := c.describe(ch)
		switch {
		case ch.IsItem() && c.expected.Inputs.Declares(ch.Path[:len(ch.Path)-1]):
			d.Origin = report.ListItem
		case undeclaredKeys && !c.expected.Inputs.Declares(ch.Path) && c.provider.IsSetting(ch.Path, c.expected.Inputs):
			d.Origin = report.UndeclaredKey
		default:
			continue
		}
		differences = append(differences, d)
	}
	return differences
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
