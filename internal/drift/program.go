package drift

import (
	"slices"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/propertypath"
	"plumbline.dev/plumbline/internal/report"
)

// preview answers questions about a report of `up --refresh`, which may be absent or unfinished.
type preview struct {
	whole      bool
	steps      map[string]report.Step
	untargeted map[string]bool
	// interrupted says what is known of each resource whose creation never ended.
	interrupted map[string]string
	// shared has the properties that leaveOut has dropped.
	shared map[Location]bool
}

func newPreview(program *report.Report) preview {
	p := preview{steps: map[string]report.Step{}, untargeted: map[string]bool{}, shared: map[Location]bool{}, interrupted: map[string]string{}}
	if program == nil {
		return p
	}
	p.whole = finished(program) && !program.Truncated
	for _, step := range program.Steps {
		if step.Interrupted != "" {
			p.interrupted[step.URN] = step.Interrupted
		} else if step.Op != report.OpCreate || !step.Expires {
			p.steps[step.URN] = step
		}
	}
	for _, urn := range program.Untargeted {
		p.untargeted[urn] = true
	}
	return p
}

// leaveOut drops the differences at properties with two owners, where up always plans to remove the other's items.
func (p preview) leaveOut(shared []report.TwoOwners) {
	for _, property := range shared {
		step, planned := p.steps[property.URN]
		if !planned || step.Op != report.OpUpdate {
			continue
		}
		step.Differences = slices.DeleteFunc(slices.Clone(step.Differences), func(d report.Difference) bool {
			return propertypath.Overlaps(d.Path, property.Path)
		})
		if p.steps[property.URN] = step; len(step.Differences) == 0 {
			delete(p.steps, property.URN)
		}
		p.shared[Location{URN: property.URN, Path: property.Path}] = true
	}
}

// read reports whether having no step for the resource means that it matches the program.
func (p preview) read(urn string) bool {
	return p.whole && !p.untargeted[urn] && p.interrupted[urn] == ""
}

// agrees reports whether the live value behind a refresh's finding is what the
// program wants, so that only the state is out of date.
func (p preview) agrees(found Finding) bool {
	if !p.read(found.URN) || found.External || found.Origin != report.FromProvider && !found.Default || found.Path == "" {
		return false
	}
	if p.shared[Location{URN: found.URN, Path: propertypath.Concrete(found.Path)[:1].String()}] {
		return false
	}
	step, planned := p.steps[found.URN]
	if !planned {
		return true
	}
	// The state and the program may number one list differently.
	list := propertypath.Concrete(found.Path).OutermostList().String()
	return len(touching(step, []string{list})) == 0
}

// touching is how the live resource differs from the program at or around
// paths. With no paths, anything that the step would do counts.
func touching(step report.Step, paths []string) []Finding {
	switch step.Op {
	case report.OpCreate:
		return []Finding{wholeResource(step.URN, report.Removed)}
	case report.OpDelete:
		return []Finding{wholeResource(step.URN, report.Added)}
	}
	var findings []Finding
	for _, d := range step.Differences {
		overlaps := func(path string) bool { return propertypath.Overlaps(path, d.Path) }
		if len(paths) == 0 || slices.ContainsFunc(paths, overlaps) {
			findings = append(findings, newFinding(step.URN, d.Reversed()))
		}
	}
	if len(paths) == 0 && len(findings) == 0 {
		return []Finding{wholeResource(step.URN, report.Changed)}
	}
	return findings
}

// programFindings is how a live resource differs from a program that is deployed.
func programFindings(step report.Step) []Finding {
	switch {
	case step.Component || report.IsProvider(step.URN):
		return nil
	case step.Op == report.OpCreate || step.Op == report.OpDelete:
		return touching(step, nil)
	}
	var findings []Finding
	for _, d := range step.Differences {
		// An unknown value only follows from a step on another resource.
		if !d.Unknown {
			findings = append(findings, newFinding(step.URN, d.Reversed()))
		}
	}
	return findings
}

// pendingChanges is what an undeployed program would do beyond undoing drift.
func pendingChanges(steps []report.Step, drifted []report.Resource) []v1alpha1.PendingChange {
	live := map[string]report.Resource{}
	for _, resource := range drifted {
		live[resource.URN] = resource
	}
	var pending []v1alpha1.PendingChange
	for _, step := range steps {
		resource := live[step.URN]
		if step.Op == report.OpDelete || step.Op == report.OpCreate && !resource.Gone && !step.Expires {
			pending = append(pending, v1alpha1.PendingChange{URN: step.URN})
			continue
		}
		stateDigests := map[string]string{}
		for _, d := range resource.Differences {
			stateDigests[d.Path] = d.OldDigest
		}
		for _, d := range step.Differences {
			digest, hasDrifted := stateDigests[d.Path]
			if !hasDrifted || digest != d.NewDigest {
				pending = append(pending, v1alpha1.PendingChange{URN: step.URN, Path: d.Path})
			}
		}
	}
	return pending
}
