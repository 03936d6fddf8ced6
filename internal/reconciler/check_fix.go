package reconciler

import (
	"fmt"
	"slices"
	"strings"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/drift"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/remedy"
	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/text"
)

const mostHolds = 50

// proposed acts on a plan: it applies, waits for approval, or ends.
func (f *checkFacts) proposed(status *v1alpha1.DriftCheckStatus, l RunResult) *v1alpha1.DriftCheckStatus {
	fix, plan := status.Remediation, l.proposal
	fix.RequestedBy = text.Cut(f.check.Annotations[v1alpha1.AnnotationRequestedBy], 1024)
	waited := fix.PlanDigest != ""

	if l.seen.Result != v1alpha1.ResultDrifted {
		if waited {
			return f.endFix(status, v1alpha1.OutcomeSuperseded, "The approved plan was not applied, since planning it again found: "+l.seen.Message)
		}
		return f.end(status)
	}
	if plan != nil {
		f.show(fix, plan)
	}
	if l.denial != nil {
		fix.Holds = append([]v1alpha1.Hold{*l.denial}, fix.Holds...)
		if !f.check.Spec.DryRun {
			fix.Plan = slices.DeleteFunc(fix.Plan, func(s v1alpha1.PlanStep) bool { return s.Decision == v1alpha1.DecisionApply })
		}
		return f.endFix(status, "", "Nothing was applied: "+l.denial.Message)
	}

	switch {
	case plan.Has(v1alpha1.HoldPlanFailed):
		return f.endFix(status, v1alpha1.OutcomeFailed, sentence(plan.Holds()[0].Message))
	case f.check.Spec.DryRun && (!plan.Apply.Empty() || !plan.Held.Empty()):
		return f.endFix(status, "", "Nothing was applied: this is a dry run")
	case !plan.Apply.Empty():
		return f.applying(status, l, plan.Apply, false)
	case !plan.Held.Empty() && f.check.Spec.ApprovedPlan == plan.Digest(f.stack.Deployment()):
		fix.Plan = append(where(fix.Plan, v1alpha1.DecisionVerified), plan.Held.Shown(v1alpha1.DecisionApply)...)
		fix.ApprovedBy = text.Cut(f.check.Annotations[v1alpha1.AnnotationApprovedBy], 1024)
		return f.applying(status, l, plan.Held, true)
	case !plan.Held.Empty():
		return f.holding(status, l)
	case waited:
		return f.endFix(status, v1alpha1.OutcomeSuperseded, "The approved plan was not applied: what it would have fixed no longer needs it")
	case plan.Has(v1alpha1.HoldNotFixable), plan.Has(v1alpha1.HoldProgramDiffers):
		return f.endFix(status, v1alpha1.OutcomeNotFixable, "Nothing was applied: "+because(plan.Holds()))
	default:
		return f.endFix(status, "", "Nothing was applied: "+because(plan.Holds()))
	}
}

// show puts a proposal in the status, keeping what an earlier round settled.
func (f *checkFacts) show(fix *v1alpha1.Remediation, plan *remedy.Proposal) {
	replanned := urnsOf(fix.Plan, v1alpha1.DecisionHold)
	settled := slices.DeleteFunc(fix.Holds, func(h v1alpha1.Hold) bool {
		return h.URN == "" && h.Reason != v1alpha1.HoldDeferred || slices.Contains(replanned, h.URN)
	})
	holds := slices.Concat(plan.Holds(), settled)
	fix.Holds = holds[:min(len(holds), mostHolds)]
	fix.Plan = slices.Concat(where(fix.Plan, v1alpha1.DecisionVerified), plan.Apply.Shown(v1alpha1.DecisionApply), plan.Held.Shown(v1alpha1.DecisionHold))
	fix.ProgramEdits = slices.Clone(plan.Edits[:min(len(plan.Edits), mostHolds)])
}

// applying records the Update, and all that must outlive it, before it exists.
func (f *checkFacts) applying(status *v1alpha1.DriftCheckStatus, l RunResult, part remedy.Part, approved bool) *v1alpha1.DriftCheckStatus {
	fix := status.Remediation
	name := fmt.Sprintf("%s-drift-%s-%d", f.stack.Name, text.Digest(8, string(f.check.UID)), len(fix.Updates)+1)
	fix.Updates = append(fix.Updates, v1alpha1.UpdateRecord{
		Name: name, Targets: part.Targets(), Approved: approved,
		OptionalTargets: slices.ContainsFunc(part.Steps, func(s report.Step) bool { return s.Absent }),
		Pod:             pko.PodIdentity(f.pod), Rules: f.runInputs().rules, State: v1alpha1.UpdateRecorded,
	})
	if f.check.Spec.Action == v1alpha1.ActionRemediate {
		fix.Unverified = part.Unverified(fix.Unverified, l.seen.Findings)
		fix.OutputsStale = fix.OutputsStale || slices.ContainsFunc(fix.Plan, func(s v1alpha1.PlanStep) bool {
			return s.Decision == v1alpha1.DecisionApply && (s.Operation == v1alpha1.OperationCreate || s.Operation == v1alpha1.OperationReplace)
		})
	}
	if f.check.Spec.Scheduled != nil && !approved {
		status.Standing.Attempts, fix.Attempt = remedy.CountAttempt(status.Standing.Attempts, part, l.seen.Findings)
	}
	status.LostRuns = 0
	fix.Message = fmt.Sprintf("The Update %s is being applied to %s", name, named(part.Targets()))
	return f.enter(status, v1alpha1.PhaseRemediating, "", fix.Message)
}

// holding waits for approval, unless another check already waits for the same thing.
func (f *checkFacts) holding(status *v1alpha1.DriftCheckStatus, l RunResult) *v1alpha1.DriftCheckStatus {
	fix := status.Remediation
	digest := l.proposal.Digest(f.stack.Deployment())
	if rival := f.rival(); rival != nil && f.check.Spec.Scheduled != nil && rival.Status.Remediation.PlanDigest == digest {
		hold := v1alpha1.Hold{Reason: v1alpha1.HoldAlreadyAwaiting, Message: "the check " + rival.Name + " already waits for approval of the same plan"}
		fix.Holds = append([]v1alpha1.Hold{hold}, fix.Holds...)
		return f.endFix(status, "", sentence(hold.Message))
	}
	fix.PlanDigest = digest
	fix.HeldFingerprint = drift.Fingerprint(remedy.On(l.seen.Findings, urnsOf(fix.Plan, v1alpha1.DecisionHold)...))
	fix.Message = fmt.Sprintf("Waiting for approval: %s. To see the plan and approve it: plumbline approve %s -n %s",
		because(l.proposal.Holds()), f.stack.Name, f.stack.Namespace)
	status.LostRuns = 0
	return f.enter(status, v1alpha1.PhaseAwaitingApproval, "", fix.Message)
}

// rival is another check of the Stack that is in the phase AwaitingApproval.
func (f *checkFacts) rival() *v1alpha1.DriftCheck {
	i := slices.IndexFunc(f.checks, func(c v1alpha1.DriftCheck) bool {
		return c.Name != f.check.Name && c.Status.Phase == v1alpha1.PhaseAwaitingApproval
	})
	if i < 0 {
		return nil
	}
	return &f.checks[i]
}

// superseded gives the waiting check that this look has made out of date, or nil.
func (f *checkFacts) superseded(l RunResult, next *v1alpha1.DriftCheckStatus) *checkFacts {
	rival := f.rival()
	if rival == nil {
		return nil
	}
	held := urnsOf(rival.Status.Remediation.Plan, v1alpha1.DecisionHold)
	changed := readAll(&l.seen, held) && drift.Fingerprint(remedy.On(l.seen.Findings, held...)) != rival.Status.Remediation.HeldFingerprint
	if changed || next.Phase == v1alpha1.PhaseAwaitingApproval || rival.Status.Standing.Deployment != next.Standing.Deployment {
		return &checkFacts{check: rival.DeepCopy(), now: f.now}
	}
	return nil
}

// endFix gives a check that has already healed a part of the drift its due.
func (f *checkFacts) endFix(status *v1alpha1.DriftCheckStatus, outcome v1alpha1.Outcome, message string) *v1alpha1.DriftCheckStatus {
	fix := status.Remediation
	if healed := urnsOf(fix.Plan, v1alpha1.DecisionVerified); len(healed) > 0 && outcome == "" {
		outcome, message = v1alpha1.OutcomePartlyHealed, fmt.Sprintf("Fixed and verified: %s. As for the rest: %s", named(healed), message)
	}
	fix.Outcome, fix.Message = outcome, text.Cut(message, messageLimit)
	return f.end(status)
}

func where(plan []v1alpha1.PlanStep, decision v1alpha1.Decision) []v1alpha1.PlanStep {
	return slices.DeleteFunc(slices.Clone(plan), func(s v1alpha1.PlanStep) bool { return s.Decision != decision })
}

// because gives the first hold, and counts the others.
func because(holds []v1alpha1.Hold) string {
	if len(holds) == 0 {
		return "there is nothing that a fix may touch"
	}
	// A drift that keeps coming back matters more than one that was never to be fixed.
	first := holds[max(slices.IndexFunc(holds, func(h v1alpha1.Hold) bool { return h.Reason == v1alpha1.HoldMaxAttempts }), 0)]
	if len(holds) == 1 {
		return first.Message
	}
	return fmt.Sprintf("%s (and %d more in status.remediation.holds)", first.Message, len(holds)-1)
}

func named(urns []string) string {
	names := make([]string, len(urns))
	for i, urn := range urns {
		names[i] = text.Cut(report.URNName(urn), 100)
	}
	return text.List(names)
}

func sentence(clause string) string { return strings.ToUpper(clause[:1]) + clause[1:] }
