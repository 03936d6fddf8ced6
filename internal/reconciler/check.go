package reconciler

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/pool"
)

// checkReconciler writes a check's status, and makes PKO's Updates.
//
// A Stack's standing is written only by the check that has that Stack's place
// in the pool. The place is given up once the write shows in the cache, so the
// next check always builds on it.
type checkReconciler struct {
	*env
	pool     *pool.Pool[RunInputs, RunResult]
	queue    queue
	lifetime context.Context
}

func (r *checkReconciler) wake(check types.NamespacedName) {
	r.queue.Add(reconcile.Request{NamespacedName: check})
}

func (r *checkReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	wakeIn, err := r.reconcile(ctx, req.NamespacedName)
	switch {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		// The cache is behind. The change is on its way, unless it is of a kind that wakes no check.
		return ctrl.Result{RequeueAfter: time.Second}, nil
	case err != nil:
		if _, started := r.pool.Peek(req.NamespacedName); !started {
			r.pool.Release(req.NamespacedName)
		}
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: wakeIn}, nil
}

func (r *checkReconciler) reconcile(ctx context.Context, key types.NamespacedName) (time.Duration, error) {
	check, err := find[v1alpha1.DriftCheck](ctx, r.cached, key.Namespace, key.Name)
	if err != nil {
		return 0, err
	}
	if check == nil || check.Ended() && !hasFinalizer(check) {
		r.pool.Release(key)
		return 0, nil
	}

	run, running := r.pool.Peek(key)
	if running && run.Label.check == check.UID && isOlder(check.ResourceVersion, run.Label.version) {
		return 0, nil // the cache has yet to show that it started
	}
	if running && (run.Label.check != check.UID || run.Label.phase != check.Status.Phase) {
		r.pool.Release(key)
		running = false
	}

	facts, err := r.gather(ctx, check)
	if err != nil {
		return 0, fmt.Errorf("gathering facts: %w", err)
	}
	switch phase := check.Status.Phase; {
	case check.Ended():
		r.pool.Release(key)
		return 0, r.releaseFinalizer(ctx, facts)
	case facts.stack == nil:
		return 0, r.write(ctx, facts, facts.abandoned(v1alpha1.ReasonStackNotFound, fmt.Sprintf("There is no Stack %s in this namespace", check.Spec.StackRef.Name)))
	case phase == v1alpha1.PhaseRemediating:
		r.pool.Release(key)
		return r.follow(ctx, facts)
	case !check.DeletionTimestamp.IsZero() && phase != v1alpha1.PhaseVerifying:
		return 0, r.write(ctx, facts, facts.abandoned(v1alpha1.ReasonSkipped, "The check was deleted"))
	case check.AwaitsApproval():
		r.pool.Release(key)
		return 0, r.write(ctx, facts, facts.draft())
	case running:
		return 0, r.supervise(ctx, facts, run)
	case facts.saysRunning():
		return 0, r.write(ctx, facts, facts.lost("the manager restarted"))
	default:
		return r.start(ctx, facts)
	}
}

func isOlder(version, than string) bool {
	order, err := resourceversion.CompareResourceVersion(version, than)
	return err == nil && order < 0
}

// start waits for the Stack and for a place, then runs the check or skips it.
func (r *checkReconciler) start(ctx context.Context, facts *checkFacts) (time.Duration, error) {
	key := client.ObjectKeyFromObject(facts.check)
	if reason, message := facts.unwanted(); reason != "" {
		return 0, r.write(ctx, facts, facts.abandoned(reason, message))
	}
	closed := facts.gate()
	if left := facts.maxWait(closed); left > 0 {
		r.pool.Release(key)
		return left, r.write(ctx, facts, facts.waiting(*closed))
	}
	if !r.pool.Request(facts.ticket(closed != nil)) {
		return 0, nil
	}

	// The check before this one may have reported between the facts and the place.
	if err := r.gatherChecks(ctx, facts); err != nil {
		return 0, err
	}
	if closed != nil {
		if current, err := r.checksAreCurrent(ctx, facts); err != nil || !current {
			return time.Second, err
		}
		return 0, r.write(ctx, facts, facts.concluded(facts.unseen(closed.result, closed.endReason, closed.message)))
	}
	if facts.gate() != nil {
		r.pool.Release(key)
		r.wake(key)
		return 0, nil
	}

	inspection, err := r.newInspection(ctx, facts)
	if err != nil {
		return 0, err
	}
	first := facts.check.Status.StartTime == nil
	if err := r.write(ctx, facts, facts.started()); err != nil {
		return 0, err
	}
	r.pool.Start(r.lifetime, key, facts.runInputs(), inspection.run)
	if first {
		for _, observer := range r.observers {
			observer.CheckStarted(facts.check)
		}
	}
	return 0, nil
}

// supervise yields if the Stack or its pod has moved under the run, and otherwise records what the run saw.
func (r *checkReconciler) supervise(ctx context.Context, facts *checkFacts, run pool.Run[RunInputs, RunResult]) error {
	if run.Done {
		// What was read counts only if nothing moved, and the cache may not know yet.
		if err := r.refresh(ctx, facts); err != nil {
			return err
		}
	}
	var next *v1alpha1.DriftCheckStatus
	switch moved := facts.movedSince(run.Label); {
	case facts.ranOutOfMemory(run.Label):
		next = facts.failed(errOutOfMemory)
	case moved != nil:
		next = facts.yielded(*moved)
	case !run.Done:
		return nil
	case run.Result.err != nil:
		next = facts.failed(run.Result.err)
	case run.Result.seen.Reason == v1alpha1.ReasonLocked && facts.check.Status.LostRuns < mostLostRuns:
		next = facts.lost("the stack was locked by another run")
	default:
		return r.record(ctx, facts, run.Result)
	}
	if err := r.write(ctx, facts, next); err != nil {
		return err
	}
	if !facts.check.Ended() {
		key := client.ObjectKeyFromObject(facts.check)
		r.pool.Release(key)
		r.wake(key)
	}
	return nil
}

// record writes what a run saw, and what follows from it.
func (r *checkReconciler) record(ctx context.Context, facts *checkFacts, seen RunResult) error {
	if seen.proposal != nil && seen.denial == nil {
		var err error
		if seen.denial, err = r.denial(ctx, r.live, facts); err != nil {
			return err
		}
	}
	if seen.settled {
		var err error
		if seen.renewed, err = r.renewOutputs(ctx, facts); err != nil {
			return err
		}
	}

	next := facts.concluded(seen)
	if rival := facts.superseded(seen, next); rival != nil {
		if err := r.write(ctx, rival, rival.endedAs(v1alpha1.OutcomeSuperseded, "The drift has changed, or been planned again: see "+facts.check.Name)); err != nil {
			return err
		}
	}
	if next.Phase == v1alpha1.PhaseRemediating && facts.check.Spec.Action == v1alpha1.ActionRemediate {
		if err := r.setFinalizer(ctx, facts.check, controllerutil.AddFinalizer); err != nil {
			return err
		}
	}
	return r.write(ctx, facts, next)
}

// write stores the status in one request, which fails if the check has changed.
func (r *checkReconciler) write(ctx context.Context, facts *checkFacts, status *v1alpha1.DriftCheckStatus) error {
	check := facts.check
	fit(status)
	if equality.Semantic.DeepEqual(&check.Status, status) {
		return nil
	}
	check.Status = *status
	if err := r.cached.Status().Update(ctx, check, pko.FieldOwner); err != nil {
		return err
	}
	if check.Ended() {
		for _, observer := range r.observers {
			observer.CheckEnded(check)
		}
	}
	return nil
}

func (r *checkReconciler) releaseFinalizer(ctx context.Context, facts *checkFacts) error {
	if facts.stack != nil && facts.stack.DeletionTimestamp.IsZero() && len(facts.view.Unverified()) > 0 {
		return nil
	}
	return client.IgnoreNotFound(r.setFinalizer(ctx, facts.check, controllerutil.RemoveFinalizer))
}

func (r *checkReconciler) setFinalizer(ctx context.Context, check *v1alpha1.DriftCheck, change func(client.Object, string) bool) error {
	before := check.DeepCopy()
	if !change(check, v1alpha1.FinalizerUnverified) {
		return nil
	}
	return r.cached.Patch(ctx, check, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}), pko.FieldOwner)
}
