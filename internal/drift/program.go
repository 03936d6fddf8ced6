package drift

import (
	"slices"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/propertypath"
	"plumbline.dev/plumbline/internal/provider"
	"plumbline.dev/plumbline/internal/report"
)

// preview answers questions about a report of `up --refresh`, which may be absent or unfinished.
type preview struct {
	rules      Rules
	whole      bool
	steps      map[string]report.Step
	untargeted map[string]bool
	// interrupted says what is known of each resource whose creation never ended.
	interrupted map[string]report.Interruption
	// shared has the properties that dropSharedProperties has dropped.
	shared map[report.Location]bool
}

func newPreview(program *report.Report, rules Rules) preview {
	p := preview{
		rules:       rules,
		steps:       map[string]report.Step{},
		untargeted:  map[string]bool{},
		interrupted: map[string]report.Interruption{},
		shared:      map[report.Location]bool{},
	}
	if program == nil {
		return p
	}
	p.whole = isWhole(program)
	for _, step := range program.Steps {
		if step.Interrupted != nil {
			p.interrupted[step.URN] = *step.Interrupted
		} else {
			p.steps[step.URN] = step
		}
	}
	for _, urn := range program.Untargeted {
		p.untargeted[urn] = true
	}
	return p
}

func isWhole(program *report.Report) bool { return finished(program) && !program.Truncated }

// dropSharedProperties drops the differences at properties with two owners, where up always plans to remove the other's items.
// The refresh has compared those properties without them.
func (p preview) dropSharedProperties(shared []report.TwoOwners) {
	for _, property := range shared {
		step, planned := p.steps[property.URN]
		if !planned || step.Op != report.OpUpdate {
			continue
		}
		step.Differences = slices.DeleteFunc(slices.Clone(step.Differences), func(d report.Difference) bool {
			return propertypath.Overlaps(d.Path, property.Path)
		})
		p.steps[property.URN] = step
		if len(step.Differences) == 0 {
			delete(p.steps, property.URN)
		}
		p.shared[report.Location{URN: property.URN, Path: property.Path}] = true
	}
}

// read reports whether having no step for the resource means that it matches the program.
func (p preview) read(urn string) bool {
	_, wasInterrupted := p.interrupted[urn]
	return p.whole && !p.untargeted[urn] && !wasInterrupted
}

// agrees reports whether the live value behind a refresh's finding is what the
// program wants, so that only the state is out of date.
func (p preview) agrees(found Finding) bool {
	if !p.read(found.URN) || found.External || found.Path == "" {
		return false
	}
	path := found.path()
	if p.shared[report.Location{URN: found.URN, Path: path[:1].String()}] {
		return false
	}
	// The state and the program may number one list differently.
	differsThere := slices.ContainsFunc(p.differencesAt(found.URN, []string{path.OutermostList().String()}), isUnexcused)
	isOwnItemInState := found.InState && found.Object == "" && path.IsItem()
	switch {
	case found.Origin == report.FromProvider:
		return !differsThere
	case isOwnItemInState && provider.Of(found.URN).Traits().TrimsLists:
		// A refresh cuts the live list to the declared length, so an item that was put first pushes a declared one out of the state.
		return differsThere && !slices.Contains(p.steps[found.URN].ExtraItems, found.ActualDigest)
	}
	// What the provider did not flag in the refresh, it would not flag in a preview either.
	return false
}

func isUnexcused(found Finding) bool { return found.Rule == "" }

// differencesAt is how the live resource differs from the program at or around
// paths. With no paths, anything that its step would do counts.
func (p preview) differencesAt(urn string, paths []string) (findings []Finding) {
	step, planned := p.steps[urn]
	whole := func(change report.Change) []Finding {
		expires := step.Expires && change == report.Removed
		return []Finding{p.rules.finding(urn, report.Difference{Change: change, Facts: report.Facts{Expires: expires}})}
	}
	switch {
	case !planned:
		return nil
	case step.Op == report.OpCreate:
		return whole(report.Removed)
	case step.Op == report.OpDelete:
		return whole(report.Added)
	case len(paths) == 0 && len(step.Differences) == 0:
		return whole(report.Changed)
	}
	for _, d := range step.Differences {
		overlaps := func(path string) bool { return propertypath.Overlaps(path, d.Path) }
		if len(paths) == 0 || slices.ContainsFunc(paths, overlaps) {
			findings = append(findings, p.rules.finding(urn, d.Reversed()))
		}
	}
	return findings
}

// differences is how a live resource differs from a program that is deployed.
func (p preview) differences(urn string) []Finding {
	step := p.steps[urn]
	isLive := !step.Component && !report.IsProvider(urn)
	changesValues := step.Op == report.OpUpdate || step.Op == report.OpReplace
	showsNoChange := changesValues && len(step.Differences) == 0
	if !isLive || showsNoChange {
		return nil
	}
	// An unknown value only follows from a step on another resource.
	return slices.DeleteFunc(p.differencesAt(urn, nil), func(found Finding) bool { return found.source.Unknown })
}

// hiddenByState is how a live resource differs from a program that may not be deployed, where the state has the live value.
// That is drift which a refresh took in or a change still to come, and it counts as drift unless a deployment wrote the value.
func (p preview) hiddenByState(urn string, refresh *report.Report) []Finding {
	var shown propertypath.Set
	for _, resource := range refresh.Drifted {
		for _, d := range resource.Differences {
			if resource.URN == urn && d.Origin == report.FromProvider {
				shown.Add(propertypath.Concrete(d.Path).OutermostList())
			}
		}
	}
	return slices.DeleteFunc(p.differences(urn), func(found Finding) bool {
		return found.Path == "" || found.ByDeployer || shown.Overlaps(found.path())
	})
}

// pendingChanges is what an undeployed program would do beyond undoing drift.
func (p preview) pendingChanges(evidence Evidence) (pending []v1alpha1.PendingChange) {
	live := map[string]report.Resource{}
	for _, resource := range evidence.Refresh.Drifted {
		live[resource.URN] = resource
	}
	for _, step := range evidence.Program.Steps {
		resource := live[step.URN]
		isNew := step.Op == report.OpCreate && !resource.Gone && !step.Expires
		if isNew || step.Op == report.OpDelete {
			pending = append(pending, v1alpha1.PendingChange{URN: step.URN})
			continue
		}
		// expected has what the paths that count as drift should be.
		expected := map[string]string{}
		for _, d := range resource.Differences {
			expected[d.Path] = d.OldDigest
		}
		if evidence.doubtsState() {
			for _, found := range p.hiddenByState(step.URN, evidence.Refresh) {
				expected[found.Path] = found.ExpectedDigest
			}
		}
		for _, d := range step.Differences {
			digest, hasDrifted := expected[d.Path]
			undoesDrift := hasDrifted && digest == d.NewDigest
			if !undoesDrift && isUnexcused(p.rules.finding(step.URN, d.Reversed())) {
				pending = append(pending, v1alpha1.PendingChange{URN: step.URN, Path: d.Path})
			}
		}
	}
	return pending
}
