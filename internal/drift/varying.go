package drift

import (
	"slices"

	"plumbline.dev/plumbline/internal/propertypath"
	"plumbline.dev/plumbline/internal/report"
)

// VaryingValue is shown for a value to which every run of the program gives another result, such as the current time.
const VaryingValue = "[new on every run]"

// NeedsProgramAgain reports whether the program must be previewed a second time, because a value that would
// count as drift may be one that is new on every run. A value that equals the state's cannot be.
func (e Evidence) NeedsProgramAgain(rules Rules) bool {
	program := newPreview(e.Program)
	if !program.whole {
		return false
	}
	refreshed, unverified := e.refreshedDifferences(), e.unverifiedPaths()
	for urn, step := range program.steps {
		paths, isUnverified := unverified[urn]
		everyPathCounts := rules.againstProgram && e.Undeployed == "" || isUnverified && len(paths) == 0
		if everyPathCounts && slices.ContainsFunc(step.Differences, func(d report.Difference) bool {
			inState := slices.ContainsFunc(refreshed[urn], func(r report.Difference) bool {
				return r.Path == d.Path && r.OldDigest == d.NewDigest
			})
			return d.NewDigest != "" && !d.Unknown && !inState && !rules.ignores(newFinding(urn, d))
		}) {
			return true
		}
	}
	return false
}

// steadyProgram is the program's preview without the values that are new on every run, since no live resource
// can ever match those. One that has drifted stays, with a fixed digest so that the fingerprint is stable.
func (e Evidence) steadyProgram(rules Rules) *report.Report {
	if e.Program == nil || e.ProgramAgain == nil {
		return e.Program
	}
	if !newPreview(e.ProgramAgain).whole {
		// Which of the steps are drift is then not known.
		failed := *e.ProgramAgain
		failed.Steps = nil
		return &failed
	}
	refreshed, unverified := e.refreshedDifferences(), e.unverifiedPaths()
	drifted := func(urn string, d report.Difference) bool {
		overlaps := func(path string) bool { return propertypath.Overlaps(path, d.Path) }
		// The state and the program may number one list differently, so the live value is matched too.
		edited := func(r report.Difference) bool {
			return overlaps(r.Path) || r.NewDigest != "" && r.NewDigest == d.OldDigest
		}
		return slices.ContainsFunc(unverified[urn], overlaps) || slices.ContainsFunc(refreshed[urn], edited)
	}

	steady := *e.Program
	steady.Steps = nil
	for _, step := range report.MarkVarying(e.Program.Steps, e.ProgramAgain.Steps) {
		var kept []report.Difference
		for _, d := range step.Differences {
			if d.Varies {
				d.New, d.NewDigest = VaryingValue, VaryingValue
			}
			// An ignored path is not drift either way, and a fix must know that it writes one.
			if !d.Varies || drifted(step.URN, d) || rules.ignores(newFinding(step.URN, d)) {
				kept = append(kept, d)
			}
		}
		onlyVaries := len(kept) == 0 && len(step.Differences) > 0 && step.Op != report.OpCreate
		if step.Differences = kept; !onlyVaries {
			steady.Steps = append(steady.Steps, step)
		}
	}
	return &steady
}

func (e Evidence) refreshedDifferences() map[string][]report.Difference {
	byURN := map[string][]report.Difference{}
	for _, resource := range e.Refresh.Drifted {
		byURN[resource.URN] = resource.Differences
	}
	return byURN
}

func (e Evidence) unverifiedPaths() map[string][]string {
	byURN := map[string][]string{}
	for _, resource := range e.Unverified {
		byURN[resource.URN] = resource.Paths
	}
	return byURN
}
