package reconciler

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/drift"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/remedy"
	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/stackdrift"
)

// runnable are the facts of a check that nothing keeps from running.
func runnable(action v1alpha1.Action) *checkFacts {
	return &checkFacts{
		check: &v1alpha1.DriftCheck{ObjectMeta: metav1.ObjectMeta{Name: "this"}, Spec: v1alpha1.DriftCheckSpec{Action: action}},
		now:   at("03:00"), stack: readyStack(), policy: nightly(),
		pod: &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{UID: "pod", Annotations: map[string]string{pko.AnnotationInitialized: "true"}},
			Status:     corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: pko.Container, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}},
		},
	}
}

// after gives the Stack an earlier check.
func (f *checkFacts) after(status v1alpha1.DriftCheckStatus) {
	f.checks = append(f.checks, v1alpha1.DriftCheck{ObjectMeta: metav1.ObjectMeta{Name: "other"}, Status: status})
	f.view = stackdrift.Of(f.checks)
}

func TestGate(t *testing.T) {
	for want, change := range map[string]func(*checkFacts){
		"open":                                 func(*checkFacts) {},
		"NotDeployed for 0s, then NotDeployed": func(f *checkFacts) { f.stack.Status.LastUpdate = nil },
		"StackNotReady for 1h0m0s, then StackNotReady": func(f *checkFacts) { f.stack.Status = pko.StackStatus{CurrentUpdate: &pko.CurrentUpdate{}} },
		"UpdateInProgress for 1h0m0s, then StackNotReady": func(f *checkFacts) {
			f.after(v1alpha1.DriftCheckStatus{Phase: v1alpha1.PhaseVerifying})
		},
		"WorkspaceNotReady for 1h0m0s, then StackNotReady": func(f *checkFacts) { f.pod.Annotations = nil },
		"WorkspaceNotReady for 1m0s, then NoWorkspace":     func(f *checkFacts) { f.pod, f.hasWorkspace = nil, true },
		"WorkspaceNotReady for 0s, then NoWorkspace":       func(f *checkFacts) { f.pod = nil },
	} {
		facts, got := runnable(v1alpha1.ActionDetect), "open"
		change(facts)
		if closed := facts.gate(); closed != nil {
			got = fmt.Sprintf("%s for %s, then %s", closed.reason, facts.maxWait(closed), closed.endReason)
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestARunIsDroppedIfAnythingThatItRestsOnMoves(t *testing.T) {
	for name, change := range map[string]func(*checkFacts){
		"a new pod":           func(f *checkFacts) { f.pod.UID = "new" },
		"a restart":           func(f *checkFacts) { f.pod.Status.ContainerStatuses[0].RestartCount++ },
		"a deployment starts": func(f *checkFacts) { f.stack.Status.CurrentUpdate = &pko.CurrentUpdate{} },
		"one came and went":   func(f *checkFacts) { f.stack.Status.LastUpdate.Name = "next" },
		"the rules":           func(f *checkFacts) { f.policy.Generation++ },
		"the standing":        func(f *checkFacts) { f.after(v1alpha1.DriftCheckStatus{Standing: &v1alpha1.Standing{Sequence: 1}}) },
	} {
		facts := runnable(v1alpha1.ActionRemediate)
		pinned := facts.runInputs()
		if facts.movedSince(pinned) != nil {
			t.Fatal("moved, though nothing did")
		}
		if change(facts); facts.movedSince(pinned) == nil {
			t.Errorf("%s: not noticed", name)
		}
	}
}

func TestALostRunRunsAgainThreeTimes(t *testing.T) {
	facts, runs := runnable(v1alpha1.ActionDetect), 0
	for ; facts.gate() == nil; runs++ {
		facts.check.Status = *facts.started()
		facts.check.Status = *facts.failed(errors.New("connection reset"))
	}
	if closed := facts.gate(); runs != 4 || closed.result != v1alpha1.ResultFailed || !strings.Contains(closed.message, "connection reset") {
		t.Errorf("after %d runs: %+v", runs, closed)
	}
}

func TestACheckThatOnlyEverYieldsIsSkippedAndCarriesEverythingForward(t *testing.T) {
	facts, since := runnable(v1alpha1.ActionDetect), metav1.NewTime(at("01:00"))
	facts.after(v1alpha1.DriftCheckStatus{
		Remediation: &v1alpha1.Remediation{Unverified: []v1alpha1.UnverifiedResource{{URN: "a"}}},
		Standing: &v1alpha1.Standing{
			Sequence: 4, Drift: &v1alpha1.KnownDrift{Since: since}, Deployment: facts.stack.Deployment(),
			Attempts: []v1alpha1.Attempt{{Key: "k", Count: 2}}, Watched: []v1alpha1.UnverifiedResource{{URN: "b"}},
		},
	})
	for !facts.check.Ended() {
		facts.check.Status = *facts.started()
		facts.check.Status = *facts.yielded(*temporary(v1alpha1.ReasonStackNotReady, "busy"))
		facts.now = facts.now.Add(20 * time.Minute)
	}
	status := facts.check.Status
	if status.Result != v1alpha1.ResultSkipped || !status.CompletionTime.Time.Equal(at("04:00")) || !status.DriftedSince.Equal(&since) ||
		len(status.Standing.Attempts) != 1 || len(stackdrift.Of([]v1alpha1.DriftCheck{*facts.check}).ToVerify()) != 2 {
		t.Errorf("got %+v, standing %+v", status, status.Standing)
	}
}

func TestTheStatusOfAHugeFixFitsAndKeepsWhatTheFixReliesOn(t *testing.T) {
	refresh := &report.Report{Finished: true, Resources: 2000}
	steps := map[string]report.Step{}
	for i := range 2000 {
		resource := report.Resource{URN: fmt.Sprintf("urn:pulumi:dev::app::test:index:Thing::%060d", i)}
		step := report.Step{URN: resource.URN, Op: report.OpUpdate}
		for j := range 25 {
			d := report.Difference{Path: fmt.Sprint("key", j), Change: report.Changed, Old: strings.Repeat("<", 500), New: strings.Repeat(">", 500)}
			resource.Differences, step.Differences = append(resource.Differences, d), append(step.Differences, d)
		}
		refresh.Drifted, steps[step.URN] = append(refresh.Drifted, resource), step
	}
	facts := runnable(v1alpha1.ActionRemediate)
	spec := facts.policy.EffectiveSpec()
	fixing := remedy.Case{Stack: facts.stack, Rules: spec.Remediation, Drift: drift.Assess(drift.Evidence{Refresh: refresh}, drift.RulesFor(spec, "net"))}
	proposal, err := fixing.Fix(func(ask remedy.Ask) (*report.Report, error) {
		if ask.FromState {
			return &report.Report{Finished: true}, nil // the program is what PKO deployed
		}
		plan := &report.Report{Finished: true}
		for _, target := range ask.Targets {
			plan.Steps = append(plan.Steps, steps[target])
		}
		return plan, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	status := facts.concluded(RunResult{seen: fixing.Drift, proposal: proposal})
	fit(status)
	fix := status.Remediation
	if size := sizeOf(status); size > statusBudget || len(fix.Updates[0].Targets) != 50 || len(fix.Unverified) != 50 || len(fix.Plan) != 50 {
		t.Errorf("%d bytes, %d targets, %d unverified, %d steps", size, len(fix.Updates[0].Targets), len(fix.Unverified), len(fix.Plan))
	}
	if int(status.OmittedFindings)+len(status.Findings) != 50000 || int(fix.Plan[0].OmittedChanges)+len(fix.Plan[0].Changes) != 25 {
		t.Errorf("what was cut is not counted: %d findings and %d changes omitted", status.OmittedFindings, fix.Plan[0].OmittedChanges)
	}
}
