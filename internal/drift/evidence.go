package drift

import (
	"plumbline.dev/plumbline/internal/baseline"
	"plumbline.dev/plumbline/internal/report"
)

// Evidence is the reports of one check, and what is needed to judge them.
type Evidence struct {
	Refresh *report.Report
	// Program is a refreshing plan over the Stack's own targets, or nil if none was run.
	Program *report.Report
	// ProgramAgain is the same plan made a second time, or nil. See NeedsProgramAgain.
	ProgramAgain *report.Report
	// Deployment says whether the program that was previewed can be taken as deployed.
	Deployment DeploymentState
	// Baseline is what earlier checks know, and what the refresh has shown of the state.
	Baseline baseline.Baseline
	// Only has the URNs that a partial check reads. It is empty for all.
	Only []string
	// Follow is what the refresh was asked to follow, or nil.
	Follow *report.Follow
}

func (e Evidence) doubtsState() bool { return e.Baseline.Doubt != baseline.NoDoubt }

func (e Evidence) isDeployed() bool { return e.Deployment == Deployed }

// comparesWithProgram reports whether every declared value is judged by the program.
func (e Evidence) comparesWithProgram(rules Rules) bool {
	wantsProgram := rules.againstProgram || e.doubtsState()
	return wantsProgram && e.isDeployed()
}

// needsWholeProgram reports whether nothing is known of a resource until the program has been previewed.
func (e Evidence) needsWholeProgram(rules Rules) bool {
	return e.comparesWithProgram(rules) || e.doubtsState()
}

func (e Evidence) fates() map[report.Location]report.Fate {
	if e.Follow == nil || len(e.Refresh.Fates) != len(e.Follow.Values) {
		return nil
	}
	fates := map[report.Location]report.Fate{}
	for i, followed := range e.Follow.Values {
		fates[followed.Location()] = e.Refresh.Fates[i]
	}
	return fates
}
