package reconciler

import (
	"fmt"
	"slices"
	"time"

	"github.com/fluxcd/pkg/runtime/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/pool"
)

const (
	stackMaxWait = time.Hour
	// podPatience covers the moment between a pod's end and its successor.
	podMaxWait   = time.Minute
	mostLostRuns = 3
)

// Blocker is why a check cannot run now. After its maxWait, the check ends with its result and endReason.
type Blocker struct {
	reason, message string
	maxWait         time.Duration
	result          v1alpha1.Result
	endReason       string
}

func temporary(reason, format string, args ...any) *Blocker {
	return &Blocker{reason, fmt.Sprintf(format, args...), stackMaxWait, v1alpha1.ResultSkipped, v1alpha1.ReasonStackNotReady}
}

func final(result v1alpha1.Result, reason, message string) *Blocker {
	return &Blocker{reason, message, 0, result, reason}
}

// gate says what keeps the check from running, or is nil.
func (f *checkFacts) gate() *Blocker {
	stack := f.stack
	switch {
	case f.check.Status.LostRuns > mostLostRuns:
		cause := conditions.GetMessage(f.check, v1alpha1.ConditionComplete)
		return final(v1alpha1.ResultFailed, v1alpha1.ReasonRunLost, fmt.Sprintf("Gave up after %d runs. %s", f.check.Status.LostRuns, cause))
	case stack.Revision() == "" && stack.Status.CurrentUpdate == nil:
		return final(v1alpha1.ResultSkipped, v1alpha1.ReasonNotDeployed, "PKO has never deployed the Stack, so there is nothing to compare with")
	case stack.NotReady() != "" && !f.stalledByFix():
		return temporary(v1alpha1.ReasonStackNotReady, "The Stack is not ready: %s", stack.NotReady())
	}
	if i := slices.IndexFunc(f.updates, func(u pko.Update) bool { return u.Progress() == pko.Progressing }); i >= 0 {
		return temporary(v1alpha1.ReasonUpdateInProgress, "The Update %s is running in the Stack's workspace", f.updates[i].Name)
	}
	for i := range f.checks {
		other, phase := &f.checks[i], f.checks[i].Status.Phase
		if other.Name != f.check.Name && !f.verifying() && (phase == v1alpha1.PhaseRemediating || phase == v1alpha1.PhaseVerifying) {
			return temporary(v1alpha1.ReasonUpdateInProgress, "The check %s is fixing the Stack", other.Name)
		}
	}
	if f.pod == nil {
		return f.noPod()
	}
	if why := pko.PodNotReady(f.pod); why != "" {
		return temporary(v1alpha1.ReasonWorkspaceNotReady, "The workspace pod %s %s", f.pod.Name, why)
	}
	return nil
}

func (f *checkFacts) noPod() *Blocker {
	closed := &Blocker{reason: v1alpha1.ReasonWorkspaceNotReady, result: v1alpha1.ResultSkipped, endReason: v1alpha1.ReasonNoWorkspace}
	switch {
	case f.hasWorkspace:
		closed.message, closed.maxWait = "The Stack's Workspace has no pod: kubectl describe statefulset "+f.stack.Name+"-workspace says why", podMaxWait
	case f.stack.Spec.WorkspaceReclaimPolicy == "Delete":
		closed.message = "The Stack has no workspace pod to run the check in: set its workspaceReclaimPolicy to Retain"
	default:
		closed.message = "The Stack has no workspace pod to run the check in: PKO makes one with its next deployment"
	}
	return closed
}

// stalledByFix is true when PKO gave up on a deployment that began during our Update, which held the state's lock.
func (f *checkFacts) stalledByFix() bool { return f.verifying() && f.stack.Stalled() }

// maxWait is how much longer the check waits for the blocker to go.
func (f *checkFacts) maxWait(closed *Blocker) time.Duration {
	if closed == nil {
		return 0
	}
	if since := f.check.Status.WaitingSince; since != nil {
		return closed.maxWait - f.now.Sub(since.Time)
	}
	return closed.maxWait
}

// unwanted says why a scheduled check that has seen nothing yet should not run at all.
func (f *checkFacts) unwanted() (reason, message string) {
	slot := f.check.Spec.Scheduled
	switch {
	case slot == nil || f.check.Status.Result != "":
		return "", ""
	case f.policy == nil || f.policy.Name != slot.PolicyName:
		return v1alpha1.ReasonNotGoverned, fmt.Sprintf("The policy %s no longer governs the Stack", slot.PolicyName)
	case f.policy.Spec.Suspend:
		return v1alpha1.ReasonSuspended, fmt.Sprintf("The policy %s is suspended", slot.PolicyName)
	}
	return "", ""
}

// ticket orders checks by when their Stack was last looked at. So every Stack
// gets its turn, and a check that replaces another keeps its place.
func (f *checkFacts) ticket(light bool) pool.Ticket {
	return pool.Ticket{
		Check:       client.ObjectKeyFromObject(f.check),
		Stack:       f.stack.Name,
		Policy:      f.policyName(),
		PolicyLimit: int(*f.policy.EffectiveSpec().MaxConcurrent),
		Urgent:      f.check.Spec.Scheduled == nil || f.check.Status.Result != "",
		Light:       light,
		Since:       f.view.Standing().Time.Time,
	}
}

func (f *checkFacts) policyName() string {
	if f.policy == nil {
		return ""
	}
	return f.policy.Name
}
