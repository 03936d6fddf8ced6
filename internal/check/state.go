// Package check is the life cycle of a DriftCheck, as one pure function: Step.
// The reconciler gathers the facts, calls it, and carries out the transition.
package check

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"plumbline.dev/plumbline/api/v1alpha1"
)

// State is where a check is in its life. It is derived from the stored status.
type State string

// The states. docs/architecture.md has the transitions.
const (
	Waiting          State = "Waiting"
	Provisioning     State = "Provisioning"
	Inspecting       State = "Inspecting"
	AwaitingApproval State = "AwaitingApproval"
	Submitting       State = "Submitting"
	Applying         State = "Applying"
	Verifying        State = "Verifying"
	Done             State = "Done"
)

// StateOf derives a check's state.
func StateOf(check *v1alpha1.DriftCheck) State {
	switch phase := check.Status.Phase; {
	case check.Ended():
		return Done
	case phase == v1alpha1.PhaseRunning:
		return Inspecting
	case phase == v1alpha1.PhaseAwaitingApproval:
		return AwaitingApproval
	case phase == v1alpha1.PhaseRemediating && LastUpdate(check).StartTime == nil:
		return Submitting
	case phase == v1alpha1.PhaseRemediating:
		return Applying
	case phase == v1alpha1.PhaseVerifying:
		return Verifying
	case ReasonOf(check) == v1alpha1.ReasonWorkspaceNotReady:
		return Provisioning
	}
	return Waiting
}

// ReasonOf says in one word why the check is in its state.
func ReasonOf(check *v1alpha1.DriftCheck) string {
	if condition := meta.FindStatusCondition(check.Status.Conditions, v1alpha1.ConditionComplete); condition != nil {
		return condition.Reason
	}
	return ""
}

// IsRunning reports whether, by its status, the check has a run going. A Verifying check may still wait for one.
func IsRunning(check *v1alpha1.DriftCheck) bool {
	state := StateOf(check)
	return state == Inspecting || state == Verifying && ReasonOf(check) == string(v1alpha1.PhaseVerifying)
}

// IsOpen reports whether Step still has work to do on the check.
func IsOpen(check *v1alpha1.DriftCheck) bool { return !check.Ended() || hasFinalizer(check) }

// LastUpdate is the check's latest Update, or nil. There is one from Submitting on.
func LastUpdate(check *v1alpha1.DriftCheck) *v1alpha1.UpdateRecord {
	fix := check.Status.Remediation
	if fix == nil || len(fix.Updates) == 0 {
		return nil
	}
	return &fix.Updates[len(fix.Updates)-1]
}

// isFixing reports whether the check has an Update that is not verified yet.
func isFixing(check *v1alpha1.DriftCheck) bool {
	return slices.Contains([]State{Submitting, Applying, Verifying}, StateOf(check))
}

func hasFinalizer(check *v1alpha1.DriftCheck) bool {
	return slices.Contains(check.Finalizers, v1alpha1.FinalizerUnverified)
}
