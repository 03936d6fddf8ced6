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

// RunResult holds one run's findings and plan.
type RunResult struct {
	// err means that the runner gave no report, and nothing else is set.
	err  error
	seen drift.Assessment
	// proposal is nil unless a fix or an adoption was planned.
	proposal *remedy.Proposal
	// denial is why the check may change nothing.
	denial *v1alpha1.Hold
	// settled says that a whole-Stack up would do nothing, and renewed that PKO was asked for one.
	settled, renewed bool
}

// Inspection is the previews of one turn in the pool. None of them changes anything.
type Inspection struct {
	*env
	stack      *pko.Stack
	pod        *corev1.Pod
	spec       *v1alpha1.DriftPolicySpec
	unverified []v1alpha1.UnverifiedResource
	pause      time.Duration
	denial     *v1alpha1.Hold
	// plan is nil when there is nothing to plan. It is given fixing, completed with the drift.
	plan   func(*remedy.Case, remedy.Previewer) (*remedy.Proposal, error)
	fixing remedy.Case
	// askIfSettled is set when PKO may need to run again after a fix.
	askIfSettled bool
}

func (r *checkReconciler) newInspection(ctx context.Context, facts *checkFacts) (*Inspection, error) {
	check, fix := facts.check, facts.fix()
	j := &Inspection{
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
	if j.denial, err = r.denial(ctx, r.cached, facts); err != nil || j.denial != nil && !check.Spec.DryRun {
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

func (j *Inspection) run(ctx context.Context) RunResult {
	result, err := j.inspect(ctx)
	if err != nil {
		return RunResult{err: err}
	}
	return result
}

func (j *Inspection) inspect(ctx context.Context) (result RunResult, err error) {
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
	result.denial = j.denial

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

func (j *Inspection) detect(ctx context.Context) (_ drift.Assessment, err error) {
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
	if evidence.NeedsProgramAgain(rules) {
		if evidence.ProgramAgain, err = j.preview(ctx, j.wholeStack()); err != nil {
			return drift.Assessment{}, err
		}
	}
	return drift.Assess(evidence, rules), nil
}

func (j *Inspection) wholeStack() remedy.Ask {
	return remedy.Ask{Targets: j.stack.Spec.Targets, Dependents: j.stack.Spec.TargetDependents}
}

func (j *Inspection) preview(ctx context.Context, ask remedy.Ask) (*report.Report, error) {
	request := j.request(ask)
	request.Mode, request.Refresh = report.ModePlan, !ask.FromState
	return j.Workspaces.Run(ctx, j.pod, request)
}

func (j *Inspection) request(ask remedy.Ask) report.Request {
	request := drift.Request(j.spec, j.stack.Spec.Stack)
	request.Targets, request.TargetDependents, request.RunProgram = ask.Targets, ask.Dependents, j.stack.Spec.RunProgram
	return request
}
