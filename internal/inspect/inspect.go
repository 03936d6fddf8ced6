// Package inspect runs the previews of one check, in order. None of them changes anything.
// The manager runs them in a workspace pod, and check --dir on the local machine.
package inspect

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/baseline"
	"plumbline.dev/plumbline/internal/drift"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/remedy"
	"plumbline.dev/plumbline/internal/report"
)

// Runner runs one preview. An error means that there is no report.
type Runner func(context.Context, report.Request) (*report.Report, error)

// Inspection says which previews to run.
type Inspection struct {
	// StackName is what a rule's stack is matched against.
	StackName string
	Stack     pko.StackSpec
	// Deployment says whether the program can be taken as deployed.
	Deployment drift.DeploymentState
	// Policy has its defaults filled in.
	Policy *v1alpha1.DriftPolicySpec
	// Exceptions are those in force on the Stack.
	Exceptions []v1alpha1.DriftException
	Baseline   baseline.Baseline
	// Only has the URNs that a partial check reads. It is empty for all.
	Only []string
	// Follow lists live values. The report says what any deployment since has done to them. It may be nil.
	Follow *report.Follow
	// Plan is nil if the run only detects. Run fills in its Drift.
	Plan *remedy.Case
	// Adopt plans to keep the live values, and not to undo them.
	Adopt bool
}

// RunResult has one run's findings and plan.
type RunResult struct {
	drift.Assessment
	// Proposal is nil unless drift was found and a plan was asked for.
	Proposal *remedy.Proposal
	// Unchanged says that no update changed anything during the run. It is asked only of a Stack that resyncs.
	Unchanged bool
}

// Run reads the live resources, and plans what to do about any drift.
func (i Inspection) Run(ctx context.Context, run Runner) (RunResult, error) {
	result, err := i.readAndPlan(ctx, run)
	result.RuleDigests = drift.RuleDigestsOf(i.Policy, i.StackName, i.Exceptions)
	if err != nil || !i.Stack.ContinueResyncOnCommitMatch {
		return result, err
	}
	request := i.request(remedy.PreviewRequest{})
	request.Mode = report.ModeHistory
	request.Since = result.Began
	history, err := run(ctx, request)
	result.Unchanged = err == nil && history.Unchanged
	return result, err
}

// assess reads the live resources, and the program where the state cannot be trusted.
func (i Inspection) assess(ctx context.Context, runAlone Runner, masked masking) (drift.Assessment, error) {
	run := masked.sharedBy(runAlone)
	scope := remedy.PreviewRequest{Targets: i.Stack.Targets, Dependents: i.Stack.TargetDependents}
	if len(i.Only) > 0 {
		scope = remedy.PreviewRequest{Targets: i.Only}
	}
	rules := drift.RulesFor(i.Policy, i.StackName).Accepting(i.Exceptions)
	evidence := drift.Evidence{Deployment: i.Deployment, Only: i.Only, Follow: i.Follow}
	refresh := i.request(scope)
	refresh.Follow = i.Follow
	var err error
	if evidence.Refresh, err = run(ctx, refresh); err != nil {
		return drift.Assessment{}, err
	}
	pkoFailedLast := i.Deployment != drift.Deployed && !i.Stack.Preview
	stack := baseline.Stack{Targets: scope.Targets, NeverRefreshed: pkoFailedLast && !i.Stack.Refresh}
	evidence.Baseline = i.Baseline.Within(i.Only).After(evidence.Refresh, stack)
	if evidence.NeedsProgram(rules) {
		if evidence.Program, err = run(ctx, i.planRequest(scope)); err != nil {
			return drift.Assessment{}, err
		}
	}
	if targets := evidence.NarrowerTargets(rules); len(targets) > 0 {
		scope = remedy.PreviewRequest{Targets: targets}
		if evidence.Program, err = run(ctx, i.planRequest(scope)); err != nil {
			return drift.Assessment{}, err
		}
	}
	if evidence.NeedsProgramAgain(rules) {
		if evidence.ProgramAgain, err = run(ctx, i.planRequest(scope)); err != nil {
			return drift.Assessment{}, err
		}
	}
	masked.share(evidence.Refresh) // the program's preview may have known more
	return drift.Assess(evidence, rules), nil
}

func (i Inspection) readAndPlan(ctx context.Context, runAlone Runner) (RunResult, error) {
	masked := masking{}
	run := masked.sharedBy(runAlone)
	seen, err := i.assess(ctx, runAlone, masked)
	if err != nil {
		return RunResult{}, err
	}
	result := RunResult{Assessment: seen}
	if result.Result != v1alpha1.ResultDrifted {
		return result, nil
	}

	drifted := remedy.Case{Stack: &pko.Stack{ObjectMeta: metav1.ObjectMeta{Name: i.StackName}, Spec: i.Stack}, Rules: i.Policy.Remediation}
	if i.Plan != nil {
		drifted = *i.Plan
	}
	drifted.Drift = result.Assessment
	drifted.Exceptions = i.Exceptions
	// A check that only detects tries the patches too, to learn which of them are left to a person.
	if wanted := drifted.PatchRequests(); len(wanted) > 0 && !i.Adopt && result.ExportFailure == nil {
		request := i.request(remedy.PreviewRequest{})
		request.Mode = report.ModePlanPatches
		request.Patches = wanted
		answer, err := run(ctx, request)
		if err != nil {
			return RunResult{}, err
		}
		drifted.TakePatches(wanted, answer)
		result.ExportFailure = answer.ExportFailure
		drifted.Drift.ExportFailure = answer.ExportFailure
	}
	result.ManualFixes = drifted.ManualFixes()
	if i.Plan == nil {
		return result, nil
	}
	plan := drifted.Fix
	if i.Adopt {
		plan = drifted.Adopt
	}
	// A plan is made as its Update will run, and PKO drops runProgram from an up.
	i.Stack.RunProgram = i.Stack.RunProgram && i.Adopt
	result.Proposal, err = plan(func(ask remedy.PreviewRequest) (*report.Report, error) { return run(ctx, i.planRequest(ask)) })
	return result, err
}

func (i Inspection) planRequest(ask remedy.PreviewRequest) report.Request {
	request := i.request(ask)
	request.Mode = report.ModePlan
	request.Refresh = !ask.FromState
	return request
}

func (i Inspection) request(ask remedy.PreviewRequest) report.Request {
	request := drift.Request(i.Policy, i.Stack.Stack)
	request.Targets = ask.Targets
	request.TargetDependents = ask.Dependents
	request.RunProgram = i.Stack.RunProgram
	i.Baseline.Inform(&request)
	return request
}
