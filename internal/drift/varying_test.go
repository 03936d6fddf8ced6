package drift

import (
	"testing"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/report"
)

func TestAValueThatVariesBetweenPreviews(t *testing.T) {
	program := spec{CompareWith: v1alpha1.CompareWithProgram}
	ignoring := spec{CompareWith: v1alpha1.CompareWithProgram, Ignore: []v1alpha1.PathRule{{Paths: []string{"at"}}}}
	unverified := func(paths ...string) []v1alpha1.UnverifiedResource {
		return []v1alpha1.UnverifiedResource{{URN: web, Paths: paths}}
	}
	undoSize := []report.Difference{changed("size", "l", "s")}

	for name, c := range map[string]struct {
		spec     spec
		evidence Evidence
		// also are the step's differences beside the time.
		also []report.Difference
		want string
	}{
		"is no drift":         {program, Evidence{Refresh: refreshed()}, nil, "InSync NoChanges ignored=1"},
		"hides no other path": {program, Evidence{Refresh: refreshed()}, undoSize, "Drifted Changes web:size:Changed:Medium ignored=1"},
		"is drift once edited": {
			program, Evidence{Refresh: refreshed(changed("at", "deployed", "live"))}, nil, "Drifted Changes web:at:Changed:Medium",
		},
		"can be ignored": {ignoring, Evidence{Refresh: refreshed()}, nil, "InSync NoChanges ignored=1"},

		"does not fail a verification": {spec{}, Evidence{Refresh: refreshed(), Baseline: verifying(unverified())}, nil, "InSync NoChanges ignored=1"},
		"does not pass one either": {
			spec{}, Evidence{Refresh: refreshed(), Baseline: verifying(unverified())}, undoSize, "Drifted Changes web:size:Changed:Medium ignored=1 unverified=1",
		},
		"is verified where it had drifted": {
			program, Evidence{Refresh: refreshed(), Baseline: verifying(unverified("at"))}, nil, "Drifted Changes web:at:Changed:Medium unverified=1",
		},
	} {
		preview := func(now string) *report.Report { return planned(update(append(c.also, changed("at", "live", now))...)) }
		c.evidence.Program = preview("12:00:01")
		if c.evidence.NeedsProgramAgain(rulesOf(c.spec)) {
			c.evidence.ProgramAgain = preview("12:00:09")
		}
		if got := summary(Assess(c.evidence, rulesOf(c.spec))); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestTheProgramIsPreviewedAgainOnlyWhenThatCanChangeTheResult(t *testing.T) {
	state := rulesOf(spec{})
	program := rulesOf(spec{CompareWith: v1alpha1.CompareWithProgram})
	size := changed("size", "s", "l")
	undoSize := planned(update(changed("size", "l", "s")))
	failed := with(planned(undoSize.Steps...), func(r *report.Report) { r.Finished = false })
	onePath := []v1alpha1.UnverifiedResource{{URN: web, Paths: []string{"size"}}}

	for name, needed := range map[string]bool{
		"no preview":              Evidence{Refresh: refreshed()}.NeedsProgramAgain(program),
		"no steps":                Evidence{Refresh: refreshed(), Program: planned()}.NeedsProgramAgain(program),
		"a preview that failed":   Evidence{Refresh: refreshed(), Program: failed}.NeedsProgramAgain(program),
		"the state has the value": Evidence{Refresh: refreshed(size), Program: undoSize}.NeedsProgramAgain(program),
		"only pending changes":    Evidence{Refresh: refreshed(), Program: undoSize, Deployment: DeploymentDue}.NeedsProgramAgain(program),
		"only drifted paths":      Evidence{Refresh: refreshed(), Program: undoSize, Baseline: verifying(onePath)}.NeedsProgramAgain(state),
	} {
		if needed {
			t.Errorf("%s: a second preview is asked for", name)
		}
	}
}

func TestAVaryingValueLeavesTheFingerprintAlone(t *testing.T) {
	fingerprint := func(first, second string) string {
		// The program numbers the list differently, so only the live value shows that this is the edited path.
		return Assess(Evidence{
			Refresh:      refreshed(changed("env[0].at", "deployed", "live")),
			Program:      planned(update(changed("env[1].at", "live", first))),
			ProgramAgain: planned(update(changed("env[1].at", "live", second))),
		}, rulesOf(spec{CompareWith: v1alpha1.CompareWithProgram})).Fingerprint
	}
	if now, later := fingerprint("1", "2"), fingerprint("3", "4"); now == "" || now != later {
		t.Errorf("got %q, then %q", now, later)
	}
}

func TestASecondPreviewThatFailsProvesNothing(t *testing.T) {
	a := Assess(Evidence{
		Refresh:      refreshed(),
		Program:      planned(update(changed("at", "live", "now"))),
		ProgramAgain: report.Failed(report.ModePlan, report.ReasonThrottled, ""),
	}, rulesOf(spec{CompareWith: v1alpha1.CompareWithProgram}))
	if got := summary(a); got != "Incomplete Incomplete" || a.Read(web) {
		t.Errorf("got %s", got)
	}
}
