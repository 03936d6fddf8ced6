package gate

import (
	"cmp"
	"slices"
	"strings"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/drift"
	"plumbline.dev/plumbline/internal/propertypath"
	"plumbline.dev/plumbline/internal/provider/rule"
	"plumbline.dev/plumbline/internal/report"
)

// Writes are the steps of a deployment that change a resource which may be held, by URN.
type Writes map[string]report.Step

// WritesOf takes a preview that was made as PKO will run the deployment. alwaysReplaced has patterns of URNs.
func (h Holds) WritesOf(preview *report.Report, alwaysReplaced []string) Writes {
	writes := Writes{}
	for _, step := range preview.Steps {
		isLive := !step.Component && !report.IsProvider(step.URN)
		if isLive && h.mayCover(step.URN) {
			writes[step.URN] = step
		}
	}
	for _, listed := range preview.Listed {
		if propertypath.MatchAny(alwaysReplaced, listed.URN) && h.mayCover(listed.URN) {
			step := writes[listed.URN]
			step.URN = listed.URN
			step.Op = report.OpReplace
			writes[listed.URN] = step
		}
	}
	return writes
}

// AtStake lists the held live values on the resources that are written. A hold keeps
// what a person has changed, whether or not the policy counts that as drift.
func (h Holds) AtStake(seen *drift.Assessment, writes Writes) (held []drift.Finding) {
	for _, found := range drift.Leaves(slices.Concat(seen.Findings, seen.BelowThreshold, seen.Ignored)) {
		_, isWritten := writes[found.URN]
		isEdit := found.Rule == "" || found.Rule == rule.Adopted || found.Rule == rule.UndeclaredKey
		if isWritten && isEdit && h.Cover(found.URN, found.Object) {
			held = append(held, found)
		}
	}
	return held
}

// Outcome is what the previews of a deployment have shown.
type Outcome struct {
	// Failure is why they could not show it, or nil.
	Failure error
	// Overwrites are worst first.
	Overwrites []v1alpha1.HeldValue
	// Doubt is why some of those are only assumed to be overwritten.
	Doubt string
}

// Judge says which of the values at stake the deployment would overwrite. fromLive is a refreshing preview of it.
func Judge(atStake []drift.Finding, writes Writes, fromLive *report.Report) (outcome Outcome) {
	steps := map[string]report.Step{}
	for _, step := range fromLive.Steps {
		steps[step.URN] = step
	}
	for _, found := range atStake {
		step := steps[found.URN]
		isUnknown := step.NotRendered != nil && found.Object != ""
		if isUnknown {
			outcome.Doubt = "The chart of " + found.Name + " could not be rendered to show that it has the live values: " + step.NotRendered.Message
		}
		if isUnknown || isOverwritten(found, writes[found.URN], step) {
			outcome.Overwrites = append(outcome.Overwrites, v1alpha1.HeldValue{
				URN: found.URN, Object: found.Object, Path: found.Path, Change: found.Change, Severity: found.Severity,
			})
		}
	}
	slices.SortStableFunc(outcome.Overwrites, func(a, b v1alpha1.HeldValue) int { return cmp.Compare(b.Severity.Rank(), a.Severity.Rank()) })
	return outcome
}

// isOverwritten takes the deployment's own step, which starts from the state, and the step that would start from the live resource.
func isOverwritten(found drift.Finding, written, fromLive report.Step) bool {
	isAtValue := func(d report.Difference) bool { return isAt(d, found) }
	isDropped := slices.ContainsFunc(fromLive.Drops, func(path string) bool { return drops(path, found) })
	isUndeclared := found.Origin.IsUndeclared()
	// Only a step of Pulumi's own has a digest. The runner adds others, just to say what is dropped or rendered.
	changesResource := fromLive.Digest != "" && found.Object == ""
	isPlaceUnknown := found.Path == "" || len(fromLive.Differences) == 0
	staysUndeclared := isUndeclared && !slices.ContainsFunc(written.Differences, isAtValue)
	isLostByReplacing := found.Object != "" || staysUndeclared
	switch {
	case found.Rule == rule.UndeclaredKey:
		// Controllers add such labels too, and add them again. Only one that kubectl has set is dropped.
		return isDropped
	case found.IsGone() && found.Object == "":
		// The held state is that it is gone, and only a deletion keeps it so.
		return written.Op != report.OpDelete
	case written.Op == report.OpDelete, fromLive.Op == report.OpCreate, isDropped:
		return true
	case written.Op == report.OpReplace && isLostByReplacing:
		// What is made again has only what the program declares.
		return true
	case found.Origin == report.Unowned:
		return false
	case changesResource && isPlaceUnknown:
		// The provider does not say where the resource differs, or what it would change.
		return true
	}
	return slices.ContainsFunc(fromLive.Differences, func(d report.Difference) bool {
		// Helm leaves a field alone that neither the old chart nor the new one has.
		isLeftAlone := isUndeclared && d.Object != "" && d.Origin.IsUndeclared()
		return isAtValue(d) && !isLeftAlone && changesValue(d)
	})
}

func changesValue(d report.Difference) bool {
	isSame := d.OldDigest != "" && d.OldDigest == d.NewDigest
	return !isSame && rule.ByFacts(d.Facts).Effect() != rule.Harmless
}

// isAt reports whether a step's difference is at a held value. The new program may number a list differently.
func isAt(d report.Difference, found drift.Finding) bool {
	written := withoutIndexes(d.Path)
	held := withoutIndexes(found.Path)
	switch {
	case d.Object != found.Object:
		return false
	case d.Path == "" || found.Path == "":
		// For an object that was deleted by hand, only its return counts.
		return d.Path == "" || !found.IsGone()
	case found.Secret && d.Secret && mayBeOneSecret(written, held):
		return true
	case !written.Overlaps(held):
		return false
	case d.OrderOnly && len(held) > len(written), found.OrderOnly && len(written) > len(held):
		// A list's order is one value, and what is in its items another.
		return false
	case d.Item != "" && found.Item != "":
		return isWithin(d.Item, found.Item) || isWithin(found.Item, d.Item)
	}
	removesLive := found.ActualDigest != "" && d.OldDigest == found.ActualDigest
	restores := found.ExpectedDigest != "" && d.NewDigest == found.ExpectedDigest
	return removesLive || restores || propertypath.Overlaps(d.Path, found.Path)
}

// mayBeOneSecret allows for a secret that a program writes under one property and that is stored under another,
// and for one that is withheld together with all its neighbours.
func mayBeOneSecret(a, b propertypath.Path) bool {
	return len(a) == 1 || len(b) == 1 || a.LastKey() == b.LastKey()
}

// isWithin takes the names of list items, as in "container web, env MODE".
func isWithin(inner, outer string) bool {
	return inner == outer || strings.HasPrefix(inner, outer+", ")
}

// drops goes by a path of the live object, in which a list's items may have other indexes than in a finding.
func drops(path string, found drift.Finding) bool {
	isOwn := found.Object == "" && found.Origin.IsUndeclared()
	return isOwn && withoutIndexes(path).Overlaps(withoutIndexes(found.Path))
}

func withoutIndexes(written string) propertypath.Path {
	path := propertypath.Concrete(written)
	for i, segment := range path {
		if _, isIndex := segment.Index(); isIndex {
			path[i] = propertypath.Index(0)
		}
	}
	return path
}
