package reconciler

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/fluxcd/pkg/runtime/patch"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/policy"
	"plumbline.dev/plumbline/internal/stackdrift"
)

// What is known of PKO's CRDs.
const (
	pkoUnknown int32 = iota
	pkoMissing
	pkoFound
)

const creationsAtOnce = 8

var policyConditions = []string{
	v1alpha1.ConditionReady, v1alpha1.ConditionStalled, v1alpha1.ConditionDriftDetected, v1alpha1.ConditionRemediationLimited, v1alpha1.ConditionBehind,
}

// policyReconciler writes a policy's status and creates its checks.
type policyReconciler struct {
	*env
	pko atomic.Int32
}

// policyFacts are a policy and the Stacks around it.
type policyFacts struct {
	policy     *v1alpha1.DriftPolicy
	governed   []account
	overridden int
	limit      policy.Limit
}

func (r *policyReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	if r.pko.Load() == pkoUnknown {
		return ctrl.Result{RequeueAfter: statusBatch}, nil
	}
	if known, err := find[v1alpha1.DriftPolicy](ctx, r.cached, req.Namespace, req.Name); known == nil {
		return ctrl.Result{}, err
	}
	// Read live: a stale status would repeat an event, or look at a slot twice.
	current, err := find[v1alpha1.DriftPolicy](ctx, r.live, req.Namespace, req.Name)
	if current == nil || !current.DeletionTimestamp.IsZero() {
		return ctrl.Result{}, err
	}

	patcher := patch.NewSerialPatcher(current, r.cached)
	said := driftMessage(current)
	err = r.reconcile(ctx, current)
	saved := patcher.Patch(ctx, current, patch.WithOwnedConditions{Conditions: policyConditions}, patch.WithFieldOwner(string(pko.FieldOwner)))
	if message := driftMessage(current); saved == nil && message != "" && message != said {
		r.recorder.Eventf(current, nil, corev1.EventTypeWarning, v1alpha1.EventDriftDetected, "Check", "%s", message)
	}
	if err = errors.Join(err, kerrors.FilterOut(saved, apierrors.IsNotFound)); err != nil {
		return ctrl.Result{}, err
	}
	if next := current.Status.NextScheduleTime; next != nil && conditions.IsReady(current) {
		return ctrl.Result{RequeueAfter: max(next.Sub(r.Clock.Now()), time.Millisecond)}, nil
	}
	return ctrl.Result{}, nil
}

// reconcile creates the checks that are due, and leaves the new status in current.
func (r *policyReconciler) reconcile(ctx context.Context, current *v1alpha1.DriftPolicy) error {
	if r.pko.Load() == pkoMissing {
		recordUnusable(current, v1alpha1.ReasonPKONotFound,
			"The Pulumi Kubernetes Operator's CRDs are not installed. Checks start by themselves once they are")
		return nil
	}
	// The webhook may have been away, or of an older release, when this was admitted.
	if mistakes := policy.Validate(current); len(mistakes) > 0 {
		recordUnusable(current, v1alpha1.ReasonInvalidSpec, mistakes.ToAggregate().Error())
		return nil
	}
	now := r.Clock.Now()
	due, next, err := slots(current, now)
	if err != nil {
		return fmt.Errorf("working out slots: %w", err)
	}
	facts, err := r.gather(ctx, current, due, now)
	if err != nil {
		return fmt.Errorf("gathering facts: %w", err)
	}
	if err := r.act(ctx, current, facts.orders()); err != nil {
		// The slot stays due, and is tried again.
		recordStacks(facts)
		return fmt.Errorf("creating checks: %w", err)
	}
	recordSchedule(current, due, next)
	recordStacks(facts)
	return nil
}

func (r *policyReconciler) gather(ctx context.Context, current *v1alpha1.DriftPolicy, due *slot, now time.Time) (*policyFacts, error) {
	namespace, err := namespaceOf(ctx, r.cached, current)
	if err != nil {
		return nil, err
	}
	policies, err := policiesIn(ctx, r.cached, current.Namespace)
	if err != nil {
		return nil, err
	}
	var stacks pko.StackList
	if err := r.cached.List(ctx, &stacks, client.InNamespace(current.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	for i := range policies {
		if policies[i].Name == current.Name {
			policies[i] = *current
		}
	}

	set := policy.NewSet(policies)
	facts := &policyFacts{policy: current, limit: policy.LimitOf(namespace, r.DefaultLimit)}
	var beyond map[string]bool
	if current.Spec.AutoRemediates() {
		beyond = set.BeyondLimit(asObjects(stacks.Items), facts.limit)
	}
	for i := range stacks.Items {
		stack := &stacks.Items[i]
		if !set.Selects(current.Name, stack) {
			continue
		}
		if set.Governing(stack).Name != current.Name {
			facts.overridden++
			continue
		}
		checks, err := r.checksOf(ctx, stack)
		if err != nil {
			return nil, err
		}
		governed := governedStack{stack, checks, stackdrift.OfStack(stack, checks), beyond[stack.Name]}
		facts.governed = append(facts.governed, governed.account(current, due, now))
	}
	return facts, nil
}

// act is safe to repeat: each check's name comes from its Stack and its cause.
func (r *policyReconciler) act(ctx context.Context, current *v1alpha1.DriftPolicy, orders []*order) error {
	var group errgroup.Group
	group.SetLimit(creationsAtOnce)
	for _, order := range orders {
		group.Go(func() error {
			for _, old := range order.replaces {
				// A conflict means that it has moved on since it was seen Pending: look again.
				err := r.cached.Delete(ctx, &old, client.Preconditions{ResourceVersion: &old.ResourceVersion})
				if client.IgnoreNotFound(err) != nil {
					return err
				}
			}
			return client.IgnoreAlreadyExists(r.cached.Create(ctx, order.check(current), pko.FieldOwner))
		})
	}
	return group.Wait()
}
