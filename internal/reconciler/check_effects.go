package reconciler

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/check"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/pool"
)

func (p *pass) carryOut(ctx context.Context, c *v1alpha1.DriftCheck, effect check.Effect) error {
	switch effect := effect.(type) {
	case check.RequestPlace:
		p.waiting = append(p.waiting, c)
	case check.StartRun:
		p.starting, p.started = cmp.Or(p.starting, &effect), append(p.started, c.UID)
	case check.AddFinalizer:
		return p.setFinalizer(ctx, c, controllerutil.AddFinalizer)
	case check.RemoveFinalizer:
		return client.IgnoreNotFound(p.setFinalizer(ctx, c, controllerutil.RemoveFinalizer))
	case check.CreateUpdate:
		err := pko.CreateUpdate(ctx, p.cached, p.facts.Stack, c, *check.CurrentUpdate(c))
		if isRefusal(err) {
			return p.step(ctx, c, check.UpdateRefused{Cause: err.Error()})
		}
		if err != nil {
			return err
		}
		return p.step(ctx, c, check.UpdateCreated{})
	case check.WithdrawUpdate:
		return pko.WithdrawUpdate(ctx, p.cached, effect.Update)
	case check.ReportStart:
		for _, observer := range p.observers {
			observer.CheckStarted(c)
		}
	case check.Audit:
		for _, observer := range p.observers {
			observer.CheckEnded(c)
		}
	}
	return nil
}

func (p *pass) setFinalizer(ctx context.Context, c *v1alpha1.DriftCheck, change func(client.Object, string) bool) error {
	before := c.DeepCopy()
	if !change(c, v1alpha1.FinalizerUnverified) {
		return nil
	}
	err := p.cached.Patch(ctx, c, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}), pko.FieldOwner)
	if err == nil {
		p.noteCheckWrite(c, before.ResourceVersion)
	}
	return err
}

// startRun asks for a place, and if there is one starts a run for the checks that are next.
func (p *pass) startRun(ctx context.Context) (err error) {
	// Going by the last result gives every Stack its turn, and lets a check that replaces another keep its position.
	if !p.pool.Request(pool.Ticket{
		Stack: p.key, Policy: p.facts.Record.PolicyName, PolicyLimit: int(*p.facts.Policy.EffectiveSpec().MaxConcurrent),
		Urgent: slices.ContainsFunc(p.waiting, check.IsUrgent), Since: p.facts.Record.Standing.Time.Time,
	}) {
		return nil
	}
	for _, c := range check.NextRun(p.waiting) {
		var granted check.PlaceGranted
		reader := client.Reader(p.cached)
		if check.StateOf(c) == check.Submitting {
			reader = p.live // a patch follows at once
		}
		if granted.Limits, err = p.limits(ctx, reader, c); err == nil {
			err = p.step(ctx, c, granted)
		}
		if err != nil {
			break // those that already say Running still need their run
		}
	}
	if p.starting == nil {
		p.pool.Release(p.key)
		return err
	}
	run, stack, pod := *p.starting, p.facts.Stack, p.facts.Pod
	p.pool.Start(p.lifetime, p.key, runLabel{p.started, run.Inputs}, func(ctx context.Context) check.RunEnded {
		ended := p.run(ctx, run, stack, pod)
		ended.Inputs, ended.Time = run.Inputs, p.Clock.Now()
		return ended
	})
	return err
}

func (r *checkReconciler) run(ctx context.Context, run check.StartRun, stack *pko.Stack, pod *corev1.Pod) (ended check.RunEnded) {
	if run.Delay > 0 {
		select {
		case <-ctx.Done():
			return check.RunEnded{Err: ctx.Err()}
		case <-r.Clock.After(run.Delay):
		}
	}
	switch runner, err := r.Workspaces.Open(ctx, stack, pod); {
	case err != nil:
		ended.Err = err
	case run.Patch != nil:
		ended.Patched, ended.Err = runner(ctx, *run.Patch)
	default:
		ended.Result, ended.Err = run.Inspection.Run(ctx, runner)
	}
	return ended
}

func (r *checkReconciler) wake(stack types.NamespacedName) {
	r.queue.Add(reconcile.Request{NamespacedName: stack})
}
