package check

import (
	"fmt"
	"slices"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/drift"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/remedy"
	"plumbline.dev/plumbline/internal/report"
)

// verify leaves Verifying. It judges an Update by the live resources, never by what PKO said of it.
func (s *step) verify(result outcome) {
	fix, update := s.status.Remediation, LastUpdate(s.Check)
	if update.State == v1alpha1.UpdateWithdrawn {
		s.endFix(v1alpha1.OutcomeSuperseded, "The Update was not applied: "+update.Message)
		return
	}
	for i, planned := range fix.Plan {
		if planned.Decision == v1alpha1.DecisionApply && s.isVerified(&result.Assessment, planned.URN) {
			fix.Plan[i].Decision = v1alpha1.DecisionVerified
		}
	}
	unverified, verified := urnsOf(fix.Plan, v1alpha1.DecisionApply), named(urnsOf(fix.Plan, v1alpha1.DecisionVerified))
	adopting, left := s.Check.Spec.Action == v1alpha1.ActionAdopt, s.Record.Standing.Drift

	switch {
	case len(unverified) > 0:
		s.endFix(v1alpha1.OutcomeFailed, whyUnverified(update, &result.Assessment, unverified))
	case result.Proposal != nil && result.denial == nil && !result.Proposal.Held.Empty():
		showPlan(fix, result.Proposal)
		s.askApproval(result)
	case adopting && left != nil:
		s.endFix(v1alpha1.OutcomeAdopted, fmt.Sprintf("Adopted: %s. The rest stays drifted: %s", verified, explain(fix.Holds)))
	case adopting:
		s.endFix(v1alpha1.OutcomeAdopted, "Adopted: "+verified)
	case left == nil:
		s.endFix(v1alpha1.OutcomeHealed, "Fixed and verified: "+verified)
	default:
		if result.Proposal != nil {
			showPlan(fix, result.Proposal)
		}
		if result.denial != nil {
			s.addHold(*result.denial)
		}
		s.endFix(v1alpha1.OutcomePartlyHealed, fmt.Sprintf("Fixed and verified: %s. Still drifted: %s", verified, left.Sentence()))
	}
}

// isVerified reports whether a resource that the Update touched was read, and is as it should be.
func (s *step) isVerified(seen *drift.Assessment, urn string) bool {
	if s.Check.Spec.Action == v1alpha1.ActionAdopt {
		return seen.Read(urn) && len(remedy.On(seen.Findings, urn)) == 0
	}
	return seen.Read(urn) && !slices.ContainsFunc(seen.Unverified, func(u v1alpha1.UnverifiedResource) bool { return u.URN == urn })
}

func whyUnverified(update *v1alpha1.UpdateRecord, seen *drift.Assessment, urns []string) string {
	ended := howItEnded(update)
	switch left := remedy.On(seen.Findings, urns...); {
	case len(left) == 0:
		return fmt.Sprintf("%s %s could not be verified: %s", ended, named(urns), seen.Cause)
	case left[0].Path != "":
		return fmt.Sprintf("%s %s still differs from the program at %s", ended, report.URNName(left[0].URN), left[0].Path)
	case left[0].Change == v1alpha1.ChangeRemoved:
		return fmt.Sprintf("%s %s is still gone", ended, named([]string{left[0].URN}))
	default:
		return fmt.Sprintf("%s %s still differs from the program", ended, named([]string{left[0].URN}))
	}
}

// howItEnded begins a sentence about what went wrong.
func howItEnded(update *v1alpha1.UpdateRecord) string {
	if update.State == v1alpha1.UpdateSucceeded {
		return fmt.Sprintf("The Update %s succeeded, but", update.Name)
	}
	return fmt.Sprintf("The Update %s %s, and", update.Name, update.Message)
}

// deploymentAdvice says when a fix has left the Stack in need of a deployment.
// That is an up of the whole Stack, which nobody approved, so a person must ask for it.
func (s *step) deploymentAdvice() string {
	var need string
	switch {
	case s.Stack == nil:
		return ""
	case s.stalledByFix():
		need = "PKO gave up on a deployment while the fix held the state's lock"
	case s.status.Remediation.OutputsStale:
		need = "The Stack's outputs are stale until its next deployment"
	default:
		return ""
	}
	return fmt.Sprintf(". %s. To deploy the whole Stack now: kubectl annotate stack %s -n %s %s=%s --overwrite --field-manager=plumbline",
		need, s.Stack.Name, s.Stack.Namespace, pko.AnnotationReconcileRequest, LastUpdate(s.Check).Name)
}
