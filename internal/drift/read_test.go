package drift

import (
	"testing"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/report"
)

func TestRead(t *testing.T) {
	size := changed("size", "s", "l")
	dbUnread := func(r *report.Report) {
		r.Finished = false
		r.Unread = []report.Unread{{URN: db, Failure: report.Failure{Reason: report.ReasonForbidden}}}
	}
	// A run that times out lists the resources that it had begun, and not those that it never reached.
	timedOut := func(r *report.Report) { dbUnread(r); r.Failure = &report.Failure{Reason: report.ReasonTimedOut} }
	aborted := func(r *report.Report) { dbUnread(r); r.Aborted = true }
	truncated := func(r *report.Report) { r.Truncated = true }
	state := rulesOf(spec{})
	program := rulesOf(spec{CompareWith: v1alpha1.CompareWithProgram})
	dbUnverified := []v1alpha1.UnverifiedResource{{URN: db}}
	const both, onlyWeb, neither = "web db ", "web ", ""

	for name, c := range map[string]struct {
		assessment Assessment
		want       string
	}{
		"clean":                {Assess(Evidence{Refresh: refreshed()}, state), both},
		"drifted":              {Assess(Evidence{Refresh: refreshed(size)}, state), both},
		"one unread":           {Assess(Evidence{Refresh: with(refreshed(), dbUnread)}, state), onlyWeb},
		"one unread, drifted":  {Assess(Evidence{Refresh: with(refreshed(size), dbUnread)}, state), onlyWeb},
		"aborted":              {Assess(Evidence{Refresh: with(refreshed(), aborted)}, state), neither},
		"timed out":            {Assess(Evidence{Refresh: with(refreshed(), timedOut)}, state), neither},
		"timed out, drifted":   {Assess(Evidence{Refresh: with(refreshed(size), timedOut)}, state), neither},
		"truncated":            {Assess(Evidence{Refresh: with(refreshed(size), truncated)}, state), neither},
		"never deployed":       {Assess(Evidence{Refresh: &report.Report{Finished: true, Empty: true}}, state), neither},
		"program":              {Assess(Evidence{Refresh: refreshed(), Program: planned()}, program), both},
		"program not run":      {Assess(Evidence{Refresh: refreshed()}, program), neither},
		"program stopped":      {Assess(Evidence{Refresh: refreshed(size), Program: with(planned(), dbUnread)}, program), neither},
		"program not deployed": {Assess(Evidence{Refresh: refreshed(), Deployment: DeploymentDue}, program), both},
		"one not verified": {
			Assess(Evidence{Refresh: refreshed(), Program: with(planned(), timedOut), Baseline: verifying(dbUnverified)}, state), onlyWeb,
		},

		"zero":                {Assessment{}, neither},
		"literal, failed":     {Assessment{Result: v1alpha1.ResultFailed}, neither},
		"literal, skipped":    {Assessment{Result: v1alpha1.ResultSkipped}, neither},
		"literal, in sync":    {Assessment{Result: v1alpha1.ResultInSync}, both},
		"literal, truncated":  {Assessment{Result: v1alpha1.ResultDrifted, Truncated: true}, neither},
		"literal, one unread": {Assessment{Result: v1alpha1.ResultIncomplete, Incomplete: []v1alpha1.IncompleteResource{{URN: db}}}, onlyWeb},
		"literal, all unread": {Assessment{Result: v1alpha1.ResultDrifted, Incomplete: []v1alpha1.IncompleteResource{{}}}, neither},
	} {
		got := ""
		for _, urn := range []string{web, db} {
			if c.assessment.Read(urn) {
				got += report.URNName(urn) + " "
			}
		}
		if got != c.want {
			t.Errorf("%s: read %q, want %q", name, got, c.want)
		}
	}
}
