package check

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/baseline"
	"plumbline.dev/plumbline/internal/drift"
	"plumbline.dev/plumbline/internal/inspect"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/remedy"
	"plumbline.dev/plumbline/internal/stackdrift"
)

// retryDelay is multiplied by the lost runs, to let a broken connection recover.
const retryDelay = 2 * time.Second

// resyncObstacle is why a plan is not applied if PKO resynced the Stack meanwhile.
var resyncObstacle = v1alpha1.Hold{
	Reason:  v1alpha1.HoldStackMovedOn,
	Message: "PKO resynced the Stack while the fix was planned: raise its resyncFrequencySeconds above the time that a fix takes",
}

// RunInputs records the versions of the Stack, pod and policy. Any change discards the run.
type RunInputs struct {
	stack, pod, rules string
	// lastRun differs after each run of PKO. For a Stack that does not resync, stack covers it too.
	lastRun string
	podUID  types.UID
	// sequence is that of the record that the run builds on.
	sequence int64
	// denial is why the check could change nothing when the run began, or nil.
	denial *v1alpha1.Hold
}

func (s *step) runInputs() RunInputs {
	inputs := RunInputs{stack: s.Stack.Deployment() + s.Stack.LastRun(), lastRun: s.Stack.LastRun(), sequence: s.Record.Standing.Sequence}
	// A resync may change nothing, so it does not discard the run at once. finishRun judges it.
	if s.Stack.Spec.ContinueResyncOnCommitMatch {
		inputs.stack = s.Stack.Deployment() + s.Stack.Annotations[pko.AnnotationReconcileRequest]
	}
	if s.Workspace.Pod != nil {
		inputs.podUID = s.Workspace.Pod.UID
		inputs.pod = pko.PodIdentity(s.Workspace.Pod)
	}
	switch {
	case s.Policy == nil:
	case s.changesThings():
		inputs.rules = fmt.Sprintf("%s/%d", s.Policy.UID, s.Policy.Generation)
	default:
		// Detection goes on through other edits, so that a policy that changes often still gets results.
		inputs.rules = fmt.Sprintf("%s/%t", s.Policy.UID, s.policyHidesValues())
	}
	if s.changesThings() {
		inputs.rules += drift.ExceptionsDigest(s.Exceptions)
	}
	return inputs
}

// startRun moves to Inspecting, or begins the run of Verifying.
func (s *step) startRun(limits Limits) {
	s.bind()
	if s.status.StartTime == nil {
		s.status.StartTime = new(v1alpha1.Timestamp(s.Now))
		s.do(ReportStart{})
	}
	if s.status.Result == "" {
		s.status.Reason = ""
		s.status.Message = ""
	}
	if s.from == Verifying {
		s.enter(v1alpha1.PhaseVerifying, v1alpha1.StageReading, "", "Comparing the live resources with the program")
	} else {
		s.enter(v1alpha1.PhaseRunning, "", "", "Reading the live resources")
	}

	run := StartRun{Inputs: s.runInputs(), Inspection: s.inspection(), Delay: retryDelay * time.Duration(s.status.LostRuns)}
	if run.Inspection.Plan != nil {
		run.Inputs.denial = s.denial(limits)
		// Planning takes previews, which are wasted on a fix that may not go on.
		if run.Inputs.denial != nil && !s.Check.Spec.DryRun {
			run.Inspection.Plan = nil
		}
	}
	s.do(run)
}

// Inspection reads the whole Stack under its policy.
func (f Facts) Inspection() inspect.Inspection {
	return inspect.Inspection{
		StackName: f.Stack.Name, Stack: f.Stack.Spec.AsDeployed(), Deployment: f.deploymentState(),
		Policy: f.Policy.EffectiveSpec(), Exceptions: f.Exceptions, Baseline: baseline.Of(f.Record),
	}
}

func (f Facts) deploymentState() drift.DeploymentState {
	switch {
	case f.Record.WaitingDeployment != nil:
		return drift.DeploymentOnHold
	case f.Stack.IsDeployed():
		return drift.Deployed
	case f.Stack.Spec.Preview:
		return drift.PreviewOnly
	default:
		return drift.DeploymentDue
	}
}

func (s *step) inspection() inspect.Inspection {
	inspection := s.Inspection()
	inspection.Adopt = s.Check.Spec.Action == v1alpha1.ActionAdopt
	inspection.Only = s.scope()
	inspection.Follow = stackdrift.ToFollow(s.Record)
	spec := inspection.Policy
	if s.status.ValuesHidden {
		spec.FindingValues = v1alpha1.ValuesHide
	}
	var needApproval []string
	if fix := s.status.Remediation; fix != nil {
		needApproval = urnsOf(fix.Plan, v1alpha1.DecisionHold)
	}
	// A verification plans again only for the steps that still need approval.
	onlyVerifies := s.from == Verifying && len(needApproval) == 0
	if !s.changesThings() || onlyVerifies {
		return inspection
	}
	inspection.Plan = &remedy.Case{
		Stack:     s.Stack,
		Rules:     spec.Remediation,
		Waiting:   needApproval,
		Only:      remedy.Choice{Names: s.Check.Spec.Only, Paths: s.Check.Spec.Paths},
		Automatic: s.Check.Spec.Scheduled != nil && len(needApproval) == 0,
		Attempts:  stackdrift.Attempts(s.Record, s.Stack.Deployment()),
	}
	if s.Check.Spec.RequireApproval {
		inspection.Plan.Rules.RequireApproval = v1alpha1.ApprovalAlways
	}
	return inspection
}
