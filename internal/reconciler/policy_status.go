package reconciler

import (
	"slices"
	"time"

	"github.com/fluxcd/pkg/runtime/conditions"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/stackdrift"
	"plumbline.dev/plumbline/internal/text"
)

const (
	mostStacksListed = 100
	messageLimit     = 4096
)

// recordUnusable is for a policy that cannot run until someone acts.
func recordUnusable(policy *v1alpha1.DriftPolicy, reason, message string) {
	policy.Status.ObservedGeneration = policy.Generation
	policy.Status.NextScheduleTime, policy.Status.Summary, policy.Status.Stacks = nil, nil, nil
	conditions.MarkFalse(policy, v1alpha1.ConditionReady, reason, "%s", text.Cut(message, messageLimit))
	conditions.Delete(policy, v1alpha1.ConditionStalled)
	if reason == v1alpha1.ReasonInvalidSpec {
		conditions.MarkStalled(policy, reason, "%s", text.Cut(message, messageLimit))
	}
	conditions.MarkUnknown(policy, v1alpha1.ConditionDriftDetected, v1alpha1.ReasonNotChecked, "The policy is not Ready")
	conditions.Delete(policy, v1alpha1.ConditionRemediationLimited)
	conditions.Delete(policy, v1alpha1.ConditionBehind)
}

// recordSchedule is called once every Stack has its check for the due slot.
func recordSchedule(policy *v1alpha1.DriftPolicy, due *slot, next time.Time) {
	status := &policy.Status
	status.ObservedGeneration = policy.Generation
	conditions.Delete(policy, v1alpha1.ConditionStalled)
	if due != nil {
		status.LastScheduleTime = new(metav1.NewTime(due.time))
	}
	if policy.Spec.Suspend {
		status.NextScheduleTime = nil
		conditions.MarkTrue(policy, v1alpha1.ConditionReady, v1alpha1.ReasonSuspended, "No checks are made while the policy is suspended")
		return
	}
	status.NextScheduleTime = new(metav1.NewTime(next))
	conditions.MarkTrue(policy, v1alpha1.ConditionReady, v1alpha1.ReasonScheduled, "Checks are scheduled")
}

func recordStacks(facts *policyFacts) {
	policy := facts.policy
	summary := &v1alpha1.PolicySummary{Selected: int32(len(facts.governed) + facts.overridden), Overridden: int32(facts.overridden)}
	lines := make([]v1alpha1.StackSummary, 0, len(facts.governed))
	var findings v1alpha1.Tally
	for _, stack := range facts.governed {
		lines = append(lines, stack.line)
		switch drift := stack.drift; {
		case drift != nil:
			summary.Drifted++
			findings.High, findings.Medium, findings.Low = findings.High+drift.High, findings.Medium+drift.Medium, findings.Low+drift.Low
		case stack.line.Result == v1alpha1.ResultInSync:
			summary.InSync++
		default:
			summary.Unknown++
		}
	}
	slices.SortFunc(lines, stackdrift.WorstFirst)
	policy.Status.Summary, policy.Status.Stacks = summary, lines[:min(len(lines), mostStacksListed)]

	const detected = v1alpha1.ConditionDriftDetected
	switch {
	case summary.Drifted > 0:
		drifted := namesOf(facts.governed, func(a account) bool { return a.drift != nil })
		conditions.MarkTrue(policy, detected, v1alpha1.ReasonChanges, "Drifted Stacks: %d (%s). Findings: %d High, %d Medium, %d Low",
			summary.Drifted, drifted, findings.High, findings.Medium, findings.Low)
	case summary.Unknown > 0:
		conditions.MarkUnknown(policy, detected, v1alpha1.ReasonIncomplete, "Stacks not read in full: %d of %d", summary.Unknown, len(facts.governed))
	case summary.InSync > 0:
		conditions.MarkFalse(policy, detected, v1alpha1.ReasonNoChanges, v1alpha1.NoChangesMessage)
	default:
		conditions.MarkUnknown(policy, detected, v1alpha1.ReasonNoStacks, "The policy governs no Stack")
	}
	recordLimited(facts)
	recordBehind(facts)
}

func recordLimited(facts *policyFacts) {
	beyond := namesOf(facts.governed, func(a account) bool { return a.beyondLimit })
	if beyond == "" {
		conditions.Delete(facts.policy, v1alpha1.ConditionRemediationLimited)
		return
	}
	conditions.MarkTrue(facts.policy, v1alpha1.ConditionRemediationLimited, v1alpha1.ReasonLimitExceeded,
		"The Namespace's limit (%s) is %s, so these Stacks are checked but not fixed: %s", v1alpha1.AnnotationLimit, facts.limit, beyond)
}

// recordBehind says when checks of an earlier slot are still waiting for the pool.
func recordBehind(facts *policyFacts) {
	last := facts.policy.Status.LastScheduleTime
	behind := last != nil && slices.ContainsFunc(facts.governed, func(a account) bool {
		return !a.queuedFor.IsZero() && last.Sub(a.queuedFor) >= time.Minute
	})
	if !behind {
		conditions.Delete(facts.policy, v1alpha1.ConditionBehind)
		return
	}
	conditions.MarkTrue(facts.policy, v1alpha1.ConditionBehind, v1alpha1.ReasonChecksQueued,
		"A round of checks takes longer than the schedule allows. Every Stack still gets its turn. To catch up, check less often, or raise maxConcurrent and the manager's --max-concurrent-checks")
}

func namesOf(stacks []account, pick func(account) bool) string {
	var names []string
	for _, stack := range stacks {
		if pick(stack) {
			names = append(names, stack.line.Name)
		}
	}
	slices.Sort(names)
	return text.List(names)
}

// driftMessage is empty unless the policy reports drift.
func driftMessage(policy *v1alpha1.DriftPolicy) string {
	if !conditions.IsTrue(policy, v1alpha1.ConditionDriftDetected) {
		return ""
	}
	return conditions.GetMessage(policy, v1alpha1.ConditionDriftDetected)
}
