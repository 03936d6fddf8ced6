package reconciler

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/drift"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/remedy"
	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/workspace"
)

// retryPause grows with each lost run, to let a broken connection recover.
const retryPause = 2 * time.Second

// look is what one turn in the pool saw.
type look struct {
	// err means that the runner gave no report, and nothing else is set.
	err  error
	seen drift.Assessment
	// proposal is nil unless a fix or an adoption was planned.
	proposal *remedy.Proposal
	// refusal is why the check may change nothing.
	refusal *v1alpha1.Hold
	// settled says that a whole-Stack up would do nothing, and renewed that PKO was asked for one.
	settled, renewed bool
}

// job is the previews of one turn in the pool. None of them changes anything.
type job struct {
	*env
	stack      *pko.Stack
	pod        *corev1.Pod
	spec       *v1alpha1.DriftPolicySpec
	unverified []v1alpha1.UnverifiedResource
	pause      time.Duration
	refusal    *v1alpha1.Hold
	// plan is nil when there is nothing to plan. It is given fixing, completed with the drift.
	plan   func(*remedy.Case, remedy.Previewer) (*remedy.Proposal, error)
	fixing remedy.Case
	// askIfSettled is set when PKO may need to run again after a fix.
	askIfSettled bool
}

func (r *checkReconciler) newJob(ctx context.Context, facts *checkFacts) (*job, error) {
	check, fix := facts.check, facts.fix()
	j := &job{
		env: r.env, stack: facts.stack, pod: facts.pod, spec: facts.policy.EffectiveSpec(),
		unverified:   facts.view.ToVerify(),
		pause:        retryPause * time.Duration(check.Status.LostRuns),
		askIfSettled: facts.verifying() && (fix.OutputsStale || facts.stalledByFix()),
	}
	waiting := urnsOf(fix.Plan, v1alpha1.DecisionHold)
	if check.Spec.Action == v1alpha1.ActionDetect || facts.verifying() && len(waiting) == 0 {
		return j, nil
	}

	var err error
	if j.refusal, err = r.refusal(ctx, r.cached, facts); err != nil || j.refusal != nil && !check.Spec.DryRun {
		return j, err
	}
	j.plan = (*remedy.Case).Fix
	if check.Spec.Action == v1alpha1.ActionAdopt {
		j.plan = (*remedy.Case).Adopt
	}
	j.fixing = remedy.Case{
		Stack: facts.stack, Rules: j.spec.Remediation, Waiting: waiting,
		Automatic: check.Spec.Scheduled != nil && len(waiting) == 0,
		Attempts:  facts.view.Attempts(facts.stack.Deployment()),
	}
	if check.Spec.RequireApproval {
		j.fixing.Rules.RequireApproval = v1alpha1.ApprovalAlways
	}
	return j, nil
}

func (j *job) run(ctx context.Context) look {
	result, err := j.look(ctx)
	if err != nil {
		return look{err: err}
	}
	return result
}

func (j *job) look(ctx context.Context) (result look, err error) {
	if j.pause > 0 {
		select {
		case <-ctx.Done():
			return result, ctx.Err()
		case <-j.Clock.After(j.pause):
		}
	}
	if err := workspace.CheckOwner(ctx, j.live, j.pod, j.stack); err != nil {
		return result, err
	}
	if result.seen, err = j.detect(ctx); err != nil {
		return result, err
	}
	result.refusal = j.refusal

	if j.plan != nil && result.seen.Result == v1alpha1.ResultDrifted {
		j.fixing.Drift = result.seen
		result.proposal, err = j.plan(&j.fixing, func(ask remedy.Ask) (*report.Report, error) { return j.preview(ctx, ask) })
		if err != nil {
			return result, err
		}
	}
	if j.askIfSettled {
		asPKOWould := j.wholeStack()
		asPKOWould.FromState = !j.stack.Spec.Refresh
		whole, err := j.preview(ctx, asPKOWould)
		if err != nil {
			return result, err
		}
		result.settled = whole.Finished && !whole.Truncated && len(whole.Steps) == 0
	}
	return result, nil
}

func (j *job) detect(ctx context.Context) (_ drift.Assessment, err error) {
	rules := drift.RulesFor(j.spec, j.stack.Name)
	evidence := drift.Evidence{Undeployed: j.stack.Undeployed(), Unverified: j.unverified}
	if evidence.Refresh, err = j.Workspaces.Run(ctx, j.pod, j.request(j.wholeStack())); err != nil {
		return drift.Assessment{}, err
	}
	if evidence.NeedsProgram(rules) {
		if evidence.Program, err = j.preview(ctx, j.wholeStack()); err != nil {
			return drift.Assessment{}, err
		}
	}
	return drift.Assess(evidence, rules), nil
}

func (j *job) wholeStack() remedy.Ask {
	return remedy.Ask{Targets: j.stack.Spec.Targets, Dependents: j.stack.Spec.TargetDependents}
}

func (j *job) preview(ctx context.Context, ask remedy.Ask) (*report.Report, error) {
	request := j.request(ask)
	request.Mode, request.Refresh = report.ModePlan, !ask.FromState
	return j.Workspaces.Run(ctx, j.pod, request)
}

func (j *job) request(ask remedy.Ask) report.Request {
	request := drift.Request(j.spec, j.stack.Spec.Stack)
	request.Targets, request.TargetDependents, request.RunProgram = ask.Targets, ask.Dependents, j.stack.Spec.RunProgram
	return request
}
