package reconciler

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/policy"
	"plumbline.dev/plumbline/internal/text"
)

// planLifetime is how long a plan is good for. An Update that has not started by then is withdrawn.
const planLifetime = 10 * time.Minute

// follow takes the recorded Update from not existing to having ended. It reads everything live.
func (r *checkReconciler) follow(ctx context.Context, facts *checkFacts) (time.Duration, error) {
	// From a stale check, an Update that was withdrawn would look as if it were still to be created.
	check, err := find[v1alpha1.DriftCheck](ctx, r.live, facts.check.Namespace, facts.check.Name)
	if check == nil || check.ResourceVersion != facts.check.ResourceVersion {
		return 0, err
	}
	record := facts.lastUpdate()
	update, err := find[pko.Update](ctx, r.live, check.Namespace, record.Name)
	if err != nil {
		return 0, err
	}
	switch {
	case update != nil && !metav1.IsControlledBy(update, check):
		return 0, r.write(ctx, facts, facts.updateIs(v1alpha1.UpdateWithdrawn, "an Update that is not this check's has its name"))
	case update == nil && record.State != v1alpha1.UpdateRecorded:
		return 0, r.write(ctx, facts, facts.updateIs(v1alpha1.UpdateUnknown, "has vanished"))
	case update == nil || update.Progress() == pko.Waiting:
		return r.launch(ctx, facts, update)
	case update.Progress() == pko.Progressing:
		return 0, r.write(ctx, facts, facts.updateIs(v1alpha1.UpdateCreated, ""))
	case update.Progress() == pko.Succeeded:
		return 0, r.write(ctx, facts, facts.updateIs(v1alpha1.UpdateSucceeded, ""))
	case update.Progress() == pko.Aborted:
		return 0, r.write(ctx, facts, facts.updateIs(v1alpha1.UpdateUnknown, "was aborted"))
	default:
		// Its message quotes Pulumi unmasked, so it is pointed at and not copied.
		return 0, r.write(ctx, facts, facts.updateIs(v1alpha1.UpdateFailed, "failed (kubectl describe update "+record.Name+" says why)"))
	}
}

// launch creates the Update, or lets it go on waiting, for as long as its plan and its permit hold.
func (r *checkReconciler) launch(ctx context.Context, facts *checkFacts, update *pko.Update) (time.Duration, error) {
	if err := r.refresh(ctx, facts); err != nil {
		return 0, err
	}
	if err := r.refreshUpdates(ctx, facts); err != nil {
		return 0, err
	}
	policies, err := policiesIn(ctx, r.live, facts.check.Namespace)
	if err != nil {
		return 0, err
	}
	set := policy.NewSet(policies)
	facts.policy = set.Governing(facts.stack)
	objection, err := r.denialUnder(ctx, r.live, facts, set)
	if err != nil {
		return 0, err
	}
	if why := facts.planOutdated(); objection == nil && why != "" {
		objection = &v1alpha1.Hold{Reason: v1alpha1.HoldStackMovedOn, Message: why}
	}

	switch {
	case objection != nil && update != nil:
		err = pko.WithdrawUpdate(ctx, r.cached, update)
	case objection == nil && update == nil:
		err = pko.CreateUpdate(ctx, r.cached, facts.stack, facts.check, facts.lastUpdate())
		if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
			objection, err = &v1alpha1.Hold{Reason: v1alpha1.HoldPlanFailed, Message: text.Cut("the API server refused it: "+err.Error(), 600)}, nil
		}
	}
	if err != nil {
		return 0, err
	}
	if objection != nil {
		status := facts.updateIs(v1alpha1.UpdateWithdrawn, objection.Message)
		status.Remediation.Holds = append([]v1alpha1.Hold{*objection}, status.Remediation.Holds...)
		return 0, r.write(ctx, facts, status)
	}
	return max(facts.planLeft(), time.Second), r.write(ctx, facts, facts.updateIs(v1alpha1.UpdateCreated, ""))
}

func (f *checkFacts) planLeft() time.Duration {
	return planLifetime - f.now.Sub(f.check.Status.Standing.Time.Time)
}

// planOutdated says why the recorded Update might not do what was previewed. It is empty if it would.
func (f *checkFacts) planOutdated() string {
	record := f.lastUpdate()
	other := slices.IndexFunc(f.updates, func(u pko.Update) bool { return u.Name != record.Name && u.InFlight() })
	switch {
	case !f.check.DeletionTimestamp.IsZero():
		return "the check was deleted"
	case f.stack.NotReady() != "":
		return "the Stack is no longer ready: " + f.stack.NotReady()
	case f.stack.Deployment() != f.check.Status.Standing.Deployment:
		return "the Stack was deployed after the plan was made"
	case f.pod == nil || pko.PodIdentity(f.pod) != record.Pod || pko.PodNotReady(f.pod) != "":
		return "the workspace pod changed after the plan was made"
	case f.runInputs().rules != record.Rules:
		return "the policy changed after the plan was made"
	case other >= 0:
		return fmt.Sprintf("the Update %s is under way in the same workspace", f.updates[other].Name)
	case f.planLeft() <= 0:
		return "PKO did not start it within ten minutes of the plan"
	}
	return ""
}

// updateIs records the Update's state. Once it has ended, however it ended, the Stack is looked at again.
func (f *checkFacts) updateIs(state v1alpha1.UpdateState, message string) *v1alpha1.DriftCheckStatus {
	status := f.draft()
	updates := status.Remediation.Updates
	updates[len(updates)-1].State, updates[len(updates)-1].Message = state, message
	if state == v1alpha1.UpdateCreated {
		return status
	}
	return f.enter(status, v1alpha1.PhaseVerifying, "UpdateEnded", "The Update has ended")
}

// renewOutputs asks PKO to run again, which the caller has seen would change nothing. It reports whether PKO was asked.
func (r *checkReconciler) renewOutputs(ctx context.Context, facts *checkFacts) (bool, error) {
	update := facts.lastUpdate()
	if facts.stack.Annotations[pko.AnnotationReconcileRequest] == update.Name {
		return true, nil
	}
	namespace, err := namespaceOf(ctx, r.live, facts.check)
	if err != nil {
		return false, err
	}
	_, stackHeld := policy.FreezeOn(facts.stack, facts.now)
	_, namespaceHeld := policy.FreezeOn(namespace, facts.now)
	if stackHeld || namespaceHeld || update.State == v1alpha1.UpdateWithdrawn {
		return false, nil
	}
	// The facts keep the Stack as it was verified.
	return true, pko.RequestReconciliation(ctx, r.cached, facts.stack.DeepCopy(), update.Name)
}
