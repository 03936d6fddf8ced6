package reconciler

import (
	"cmp"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/drift"
	"plumbline.dev/plumbline/internal/stackdrift"
	"plumbline.dev/plumbline/internal/text"
	"plumbline.dev/plumbline/internal/workspace"
)

// This file, check_fix.go and check_verify.go give a check's next status for each thing that can happen to it.

var errOutOfMemory = workspace.OutOfMemory()

func (f *checkFacts) draft() *v1alpha1.DriftCheckStatus {
	status := f.check.Status.DeepCopy()
	status.ObservedGeneration = f.check.Generation
	return status
}

func (f *checkFacts) stamp() *metav1.Time { return new(metav1.NewTime(f.now).Rfc3339Copy()) }

func (f *checkFacts) enter(status *v1alpha1.DriftCheckStatus, phase v1alpha1.Phase, reason, message string) *v1alpha1.DriftCheckStatus {
	status.Phase = phase
	condition := metav1.Condition{
		Type: v1alpha1.ConditionComplete, Status: metav1.ConditionFalse, Reason: cmp.Or(reason, string(phase)),
		Message: text.Cut(message, messageLimit), ObservedGeneration: f.check.Generation, LastTransitionTime: *f.stamp(),
	}
	working := condition
	working.Type, working.Status, working.Message = v1alpha1.ConditionReconciling, metav1.ConditionTrue, ""
	meta.SetStatusCondition(&status.Conditions, working)
	if phase == v1alpha1.PhaseComplete {
		meta.RemoveStatusCondition(&status.Conditions, working.Type)
		condition.Status, status.CompletionTime, status.WaitingSince = metav1.ConditionTrue, f.stamp(), nil
	}
	meta.SetStatusCondition(&status.Conditions, condition)
	return status
}

func (f *checkFacts) end(status *v1alpha1.DriftCheckStatus) *v1alpha1.DriftCheckStatus {
	if fix := status.Remediation; fix != nil && fix.Message != "" {
		return f.enter(status, v1alpha1.PhaseComplete, cmp.Or(string(fix.Outcome), status.Reason), fix.Message)
	}
	return f.enter(status, v1alpha1.PhaseComplete, status.Reason, status.Message)
}

// endedAs ends a check that has a fix in hand.
func (f *checkFacts) endedAs(outcome v1alpha1.Outcome, message string) *v1alpha1.DriftCheckStatus {
	status := f.draft()
	status.Remediation.Outcome, status.Remediation.Message = outcome, message
	return f.end(status)
}

// abandoned ends a check without saying anything of its Stack.
func (f *checkFacts) abandoned(reason, message string) *v1alpha1.DriftCheckStatus {
	if f.check.Status.Remediation != nil {
		return f.endedAs(v1alpha1.OutcomeSuperseded, message)
	}
	status := f.draft()
	status.Result, status.Reason, status.Message = v1alpha1.ResultSkipped, reason, message
	return f.end(status)
}

// idle is the status of a check that must run, and is not running.
func (f *checkFacts) idle(reason, message string) *v1alpha1.DriftCheckStatus {
	status := f.draft()
	if status.Result == "" {
		status.Reason, status.Message = reason, text.Cut(message, messageLimit)
	}
	if f.verifying() {
		return f.enter(status, v1alpha1.PhaseVerifying, reason, message)
	}
	return f.enter(status, v1alpha1.PhasePending, reason, message)
}

func (f *checkFacts) waiting(closed Blocker) *v1alpha1.DriftCheckStatus {
	status := f.idle(closed.reason, closed.message)
	status.WaitingSince = cmp.Or(status.WaitingSince, f.stamp())
	return status
}

// yielded drops a run. A Stack that is never still for long enough is skipped in the end.
func (f *checkFacts) yielded(moved Blocker) *v1alpha1.DriftCheckStatus {
	moved.maxWait = stackMaxWait
	if f.maxWait(&moved) <= 0 {
		return f.concluded(f.unseen(moved.result, moved.endReason, moved.message))
	}
	return f.waiting(moved)
}

func (f *checkFacts) started() *v1alpha1.DriftCheckStatus {
	status := f.draft()
	status.StartTime, status.PolicyName = cmp.Or(status.StartTime, f.stamp()), f.policyName()
	if status.Result == "" {
		status.Reason, status.Message = "", ""
	}
	if f.verifying() {
		return f.enter(status, v1alpha1.PhaseVerifying, "", "Comparing the live resources with the program")
	}
	return f.enter(status, v1alpha1.PhaseRunning, "", "Reading the live resources")
}

// lost has the check run again. The gate ends one that has lost too many runs.
func (f *checkFacts) lost(cause string) *v1alpha1.DriftCheckStatus {
	status := f.idle(v1alpha1.ReasonRunLost, "The run was lost: "+cause)
	status.LostRuns++
	return status
}

// failed is for a run that gave no report.
func (f *checkFacts) failed(err error) *v1alpha1.DriftCheckStatus {
	if failure, lasting := errors.AsType[*workspace.Failure](err); lasting {
		return f.concluded(f.unseen(v1alpha1.ResultFailed, failure.Reason, failure.Message))
	}
	return f.lost(err.Error())
}

// unseen is the look of a check that read nothing.
func (f *checkFacts) unseen(result v1alpha1.Result, reason, message string) RunResult {
	message = text.Cut(message, messageLimit)
	return RunResult{seen: drift.Assessment{
		Result: result, Reason: reason, Message: message, Cause: message,
		Unverified: f.view.Unverified(), Watched: f.view.Standing().Watched,
	}}
}

// concluded records a look: on the check, in the Stack's standing, and in what follows for a fix.
func (f *checkFacts) concluded(l RunResult) *v1alpha1.DriftCheckStatus {
	status, seen := f.draft(), &l.seen
	status.WaitingSince, status.PolicyName = nil, f.policyName()
	// A plan that waits is shown beside the drift that it was last made for.
	if replanned := len(f.fix().Updates) == 0 && seen.Result == v1alpha1.ResultDrifted; status.Result == "" || replanned {
		seen.Record(status)
		status.Revision = text.Cut(f.stack.Revision(), 256)
	}

	observation := stackdrift.Observation{
		Check: f.check.Name, Time: f.now, Result: seen.Result, Reason: seen.Reason, Cause: text.Cut(seen.Cause, messageLimit),
		Tally: seen.Counts.Tally, Severity: seen.Severity, Fingerprint: seen.Fingerprint, Healed: f.healedAll(seen),
	}
	if seen.Result == v1alpha1.ResultDrifted && seen.Cause != "" {
		observation.Reason = v1alpha1.ReasonIncomplete
	}
	if f.stack.NotReady() == "" {
		observation.Deployment = f.stack.Deployment()
	}
	status.Standing = new(f.view.Next(observation))
	status.Standing.Watched = slices.Clone(seen.Watched)
	if known := status.Standing.Drift; known != nil {
		status.DriftedSince = &known.Since
	}

	if status.Remediation == nil && (len(seen.Unverified) > 0 || f.check.Spec.Action != v1alpha1.ActionDetect) {
		status.Remediation = &v1alpha1.Remediation{}
	}
	if status.Remediation != nil {
		status.Remediation.Unverified = slices.Clone(seen.Unverified)
	}
	switch {
	case f.check.Spec.Action == v1alpha1.ActionDetect:
		return f.end(status)
	case f.verifying():
		return f.verified(status, l)
	default:
		return f.proposed(status, l)
	}
}
