package reconciler

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/stackdrift"
	"plumbline.dev/plumbline/internal/text"
)

const eventLimit = 1024

// stackReconciler writes a Stack's condition, annotations and events, and
// prunes its checks. All of it comes from the checks, since PKO can revert the condition.
type stackReconciler struct {
	*env
	// pruned has, by Stack, the UIDs of checks that were deleted and that the cache still showed.
	pruned sync.Map
}

func (r *stackReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	stack, err := find[pko.Stack](ctx, r.cached, req.Namespace, req.Name)
	if err != nil {
		return ctrl.Result{}, err
	}
	if stack == nil {
		r.forget(req.NamespacedName)
		return ctrl.Result{}, nil
	}
	checks, err := r.checksOf(ctx, stack)
	if err != nil {
		return ctrl.Result{}, err
	}
	policy, err := governing(ctx, r.cached, stack)
	if err != nil {
		return ctrl.Result{}, err
	}

	view := stackdrift.OfStack(stack, checks)
	if byHand := view.Latest != nil && view.Latest.Spec.Scheduled == nil; policy == nil && !byHand {
		err = r.clear(ctx, stack)
	} else {
		err = r.publish(ctx, stack, policy, view)
	}
	if err == nil {
		err = r.prune(ctx, req.NamespacedName, stackdrift.Prunable(checks, policy.EffectiveSpec().History, r.Clock.Now()))
	}
	if apierrors.IsConflict(err) {
		return ctrl.Result{}, nil // the change that caused it wakes us again
	}
	return ctrl.Result{}, client.IgnoreNotFound(err)
}

func (r *stackReconciler) forget(stack types.NamespacedName) {
	r.pruned.Delete(stack)
	for _, observer := range r.observers {
		observer.StackGone(stack)
	}
}

func (r *stackReconciler) clear(ctx context.Context, stack *pko.Stack) error {
	if err := pko.RemoveCondition(ctx, r.cached, stack); err != nil {
		return err
	}
	return pko.SetAnnotations(ctx, r.cached, stack, nil)
}

func (r *stackReconciler) publish(ctx context.Context, stack *pko.Stack, policy *v1alpha1.DriftPolicy, view stackdrift.View) error {
	if view.Lost() {
		return r.assert(ctx, stack, view)
	}
	if view.Latest == nil {
		return nil
	}
	// The annotations are stored first, under a lock, so that no news is told
	// twice, and no condition is written from a check that they do not name.
	news, marker := view.Announce(stack.Annotations[v1alpha1.AnnotationAnnounced])
	if err := r.fillIn(ctx, news); err != nil {
		return err
	}
	err := pko.SetAnnotations(ctx, r.cached, stack, map[string]string{
		v1alpha1.AnnotationLastCheckTime: view.Standing().Time.UTC().Format(time.RFC3339),
		v1alpha1.AnnotationLastCheckName: view.Latest.Name,
		v1alpha1.AnnotationPermalink:     view.Latest.Status.Permalink,
		v1alpha1.AnnotationAnnounced:     marker,
	})
	if err != nil {
		return err
	}
	for _, item := range news {
		r.tell(stack, policy, item)
	}
	return r.assert(ctx, stack, view)
}

// fillIn gives news its whole check, since the cache drops the findings of one that has ended.
func (r *stackReconciler) fillIn(ctx context.Context, news []stackdrift.News) error {
	for i := range news {
		slimmed := news[i].Check
		if isOpen(slimmed) {
			continue
		}
		whole, err := find[v1alpha1.DriftCheck](ctx, r.live, slimmed.Namespace, slimmed.Name)
		if err != nil {
			return err
		}
		if whole != nil && whole.UID == slimmed.UID {
			news[i].Check = whole
		}
	}
	return nil
}

// assert writes the condition if the Stack has another, or none.
func (r *stackReconciler) assert(ctx context.Context, stack *pko.Stack, view stackdrift.View) error {
	want := view.Condition()
	have := meta.FindStatusCondition(stack.Status.Conditions, want.Type)
	switch drift := view.Drift(); {
	case have != nil && have.Status == want.Status && have.Reason == want.Reason && have.Message == want.Message:
		return nil
	case drift != nil:
		want.LastTransitionTime = drift.Since
	case have != nil && have.Status == want.Status:
		want.LastTransitionTime = have.LastTransitionTime
	default:
		want.LastTransitionTime = metav1.NewTime(r.Clock.Now())
	}
	return pko.SetCondition(ctx, r.cached, stack, want)
}

func (r *stackReconciler) tell(stack *pko.Stack, policy *v1alpha1.DriftPolicy, news stackdrift.News) {
	if news.Reason != "" {
		kind := corev1.EventTypeNormal
		if news.Warning() {
			kind = corev1.EventTypeWarning
		}
		r.recorder.Eventf(stack, news.Check, kind, news.Reason, "Check", "%s", text.Cut(news.Message, eventLimit))
	}
	for _, observer := range r.observers {
		observer.Announce(stack, policy, news)
	}
}

// prune deletes each check once, though our own write to the Stack wakes us before the cache has dropped it.
func (r *stackReconciler) prune(ctx context.Context, stack types.NamespacedName, checks []*v1alpha1.DriftCheck) error {
	stored, _ := r.pruned.LoadAndDelete(stack)
	earlier, _ := stored.([]types.UID)
	var gone []types.UID
	var errs []error
	for _, check := range checks {
		if !slices.Contains(earlier, check.UID) {
			name := &v1alpha1.DriftCheck{ObjectMeta: metav1.ObjectMeta{Namespace: check.Namespace, Name: check.Name}}
			if err := r.cached.Delete(ctx, name, client.Preconditions{UID: &check.UID}); client.IgnoreNotFound(err) != nil {
				errs = append(errs, err)
				continue
			}
		}
		gone = append(gone, check.UID)
	}
	if len(gone) > 0 {
		r.pruned.Store(stack, gone)
	}
	return errors.Join(errs...)
}
