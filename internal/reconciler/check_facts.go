package reconciler

import (
	"context"
	"slices"
	"time"

	"github.com/fluxcd/pkg/runtime/conditions"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/policy"
	"plumbline.dev/plumbline/internal/remedy"
	"plumbline.dev/plumbline/internal/stackdrift"
)

// checkFacts are a check and what surrounds it. Their methods are pure.
type checkFacts struct {
	check *v1alpha1.DriftCheck
	now   time.Time
	// stack is nil if it is gone, and then nothing below is set.
	stack *pko.Stack
	// policy is nil if none governs the Stack.
	policy *v1alpha1.DriftPolicy
	// checks are all of the Stack's, this one included.
	checks  []v1alpha1.DriftCheck
	view    stackdrift.View
	updates []pko.Update
	// pod is nil if there is none. Only then is hasWorkspace looked up.
	pod          *corev1.Pod
	hasWorkspace bool
}

func (r *checkReconciler) gather(ctx context.Context, check *v1alpha1.DriftCheck) (*checkFacts, error) {
	facts := &checkFacts{check: check, now: r.Clock.Now()}
	name := check.Spec.StackRef.Name
	stack, err := find[pko.Stack](ctx, r.cached, check.Namespace, name)
	if err == nil && (stack == nil || !stack.IsCheckedBy(check)) {
		stack, err = find[pko.Stack](ctx, r.live, check.Namespace, name)
	}
	if err != nil || stack == nil || !stack.IsCheckedBy(check) {
		return facts, err
	}
	facts.stack = stack

	if facts.policy, err = governing(ctx, r.cached, stack); err != nil {
		return nil, err
	}
	if err := r.gatherChecks(ctx, facts); err != nil {
		return nil, err
	}
	var updates pko.UpdateList
	if err := r.cached.List(ctx, &updates, client.InNamespace(check.Namespace), client.MatchingFields{byWorkspace: name}); err != nil {
		return nil, err
	}
	facts.updates = updates.Items
	if facts.pod, err = find[corev1.Pod](ctx, r.cached, check.Namespace, pko.PodName(name)); err != nil || facts.pod != nil || check.Ended() {
		return facts, err
	}
	workspace := &metav1.PartialObjectMetadata{}
	workspace.SetGroupVersionKind(pko.WorkspaceKind)
	err = r.live.Get(ctx, client.ObjectKeyFromObject(stack), workspace)
	facts.hasWorkspace = err == nil && workspace.DeletionTimestamp.IsZero()
	return facts, client.IgnoreNotFound(err)
}

func (r *checkReconciler) gatherChecks(ctx context.Context, facts *checkFacts) (err error) {
	facts.checks, err = r.checksOf(ctx, facts.stack)
	facts.view = stackdrift.Of(facts.checks)
	return err
}

// checksAreCurrent asks the API server whether the cache has the Stack's latest
// standing. A check that runs learns that from seeing its own start in the cache.
func (r *checkReconciler) checksAreCurrent(ctx context.Context, facts *checkFacts) (bool, error) {
	var list v1alpha1.DriftCheckList
	err := r.live.List(ctx, &list, client.InNamespace(facts.stack.Namespace), client.MatchingLabels{v1alpha1.LabelStack: facts.stack.Name})
	own := slices.DeleteFunc(list.Items, func(c v1alpha1.DriftCheck) bool { return !facts.stack.IsCheckedBy(&c) })
	return stackdrift.Of(own).Standing().Sequence <= facts.view.Standing().Sequence, err
}

// refresh reads the Stack and its pod again, from the API server.
func (r *checkReconciler) refresh(ctx context.Context, facts *checkFacts) (err error) {
	stack := &pko.Stack{}
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(facts.stack), stack); err != nil {
		return err
	}
	facts.stack = stack
	facts.pod, err = find[corev1.Pod](ctx, r.live, stack.Namespace, pko.PodName(stack.Name))
	return err
}

// refreshUpdates reads the Updates of the Stack's workspace again, from the API server.
func (r *checkReconciler) refreshUpdates(ctx context.Context, facts *checkFacts) error {
	var list pko.UpdateList
	err := r.live.List(ctx, &list, client.InNamespace(facts.stack.Namespace))
	facts.updates = slices.DeleteFunc(list.Items, func(u pko.Update) bool { return u.Spec.WorkspaceName != facts.stack.Name })
	return err
}

// denial says why the check may change nothing right now, or is nil.
func (r *checkReconciler) denial(ctx context.Context, reader client.Reader, facts *checkFacts) (*v1alpha1.Hold, error) {
	policies, err := policiesIn(ctx, reader, facts.check.Namespace)
	if err != nil {
		return nil, err
	}
	return r.denialUnder(ctx, reader, facts, policy.NewSet(policies))
}

func (r *checkReconciler) denialUnder(ctx context.Context, reader client.Reader, facts *checkFacts, set policy.Set) (*v1alpha1.Hold, error) {
	namespace, err := namespaceOf(ctx, reader, facts.check)
	if err != nil {
		return nil, err
	}
	permit := remedy.Permit{
		Check: facts.check, Stack: facts.stack, Namespace: namespace, Governing: set.Governing(facts.stack),
		Limit: policy.LimitOf(namespace, r.DefaultLimit), Approved: facts.approved(), Now: facts.now,
	}
	if facts.check.Spec.Scheduled != nil && !permit.Limit.Unlimited {
		var stacks pko.StackList
		if err := reader.List(ctx, &stacks, client.InNamespace(namespace.Name), client.UnsafeDisableDeepCopy); err != nil {
			return nil, err
		}
		permit.BeyondLimit = set.BeyondLimit(asObjects(stacks.Items), permit.Limit)[facts.stack.Name]
	}
	return permit.Denial(), nil
}

// fix is the check's remediation, or the zero value.
func (f *checkFacts) fix() v1alpha1.Remediation {
	if f.check.Status.Remediation == nil {
		return v1alpha1.Remediation{}
	}
	return *f.check.Status.Remediation
}

// approved reports whether the plan that the check held last is the one that was approved.
func (f *checkFacts) approved() bool {
	return f.check.Spec.ApprovedPlan != "" && f.check.Spec.ApprovedPlan == f.fix().PlanDigest
}

func (f *checkFacts) verifying() bool { return f.check.Status.Phase == v1alpha1.PhaseVerifying }

// saysRunning reports whether, by its status, the check has a run going.
func (f *checkFacts) saysRunning() bool {
	return f.check.Status.Phase == v1alpha1.PhaseRunning || conditions.GetReason(f.check, v1alpha1.ConditionComplete) == string(v1alpha1.PhaseVerifying)
}

// lastUpdate is the record of the Update in hand. There is one from the phase Remediating on.
func (f *checkFacts) lastUpdate() v1alpha1.UpdateRecord {
	updates := f.fix().Updates
	return updates[len(updates)-1]
}

// urnsOf names the resources of the steps that have the decision.
func urnsOf(plan []v1alpha1.PlanStep, decision v1alpha1.Decision) []string {
	var urns []string
	for _, step := range plan {
		if step.Decision == decision {
			urns = append(urns, step.URN)
		}
	}
	return urns
}
