package remedy

import (
	"slices"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/drift"
	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/text"
)

const (
	maxChangesShown    = 20
	maxUnverifiedPaths = 20
	maxUnverifiedBytes = 256
	valueLimit         = 256
	pathLimit          = 1024
	// UnknownValue stands for a value that exists only once the fix has run.
	UnknownValue = "[known after the fix]"
)

// Shown gives the part as a check's status shows it. A root with no step is an adoption.
func (p Part) Shown(decision v1alpha1.Decision) []v1alpha1.PlanStep {
	operations := map[report.Op]v1alpha1.Operation{
		report.OpCreate: v1alpha1.OperationCreate, report.OpUpdate: v1alpha1.OperationUpdate,
		report.OpReplace: v1alpha1.OperationReplace, report.OpDelete: v1alpha1.OperationDelete,
	}
	var shown []v1alpha1.PlanStep
	for _, step := range p.Steps {
		listed := min(len(step.Differences), maxChangesShown)
		item := v1alpha1.PlanStep{
			URN: step.URN, Operation: operations[step.Op], Decision: decision,
			OmittedChanges: int32(len(step.Differences) - listed),
		}
		for _, d := range step.Differences[:listed] {
			change := v1alpha1.PlanChange{
				Path: text.Cut(d.Path, pathLimit), Change: v1alpha1.Change(d.Change),
				From: text.Cut(d.Old, valueLimit), To: text.Cut(d.New, valueLimit),
			}
			switch {
			case d.Unknown:
				change.To = UnknownValue
			case d.Varies:
				change.To = drift.VaryingValue
			}
			item.Changes = append(item.Changes, change)
		}
		shown = append(shown, item)
	}
	for _, urn := range p.Roots {
		if _, found := stepOf(p.Steps, urn); !found {
			shown = append(shown, v1alpha1.PlanStep{URN: urn, Operation: v1alpha1.OperationRefresh, Decision: decision})
		}
	}
	return shown
}

// Unverified adds the part's targets to the resources that must be seen to match the program.
func (p Part) Unverified(before []v1alpha1.UnverifiedResource, findings []drift.Finding) []v1alpha1.UnverifiedResource {
	targets := p.Targets()
	after := where(before, func(u v1alpha1.UnverifiedResource) bool { return !slices.Contains(targets, u.URN) })
	for _, urn := range targets {
		var paths []string
		for _, finding := range On(findings, urn) {
			paths = append(paths, finding.Path)
		}
		step, _ := stepOf(p.Steps, urn)
		for _, d := range step.Differences {
			if !d.Varies {
				paths = append(paths, d.Path)
			}
		}
		slices.Sort(paths)
		paths = slices.Compact(paths)

		bytes := 0
		for _, path := range paths {
			bytes += len(path)
		}
		tooMany := len(paths) > maxUnverifiedPaths || bytes > maxUnverifiedBytes
		if step.Op != report.OpUpdate || slices.Contains(paths, "") || tooMany {
			paths = nil // any difference from the program counts
		}
		after = append(after, v1alpha1.UnverifiedResource{URN: urn, Paths: paths})
	}
	return after
}
