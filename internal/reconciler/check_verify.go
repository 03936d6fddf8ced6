package reconciler

import (
	"fmt"
	"slices"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/drift"
	"plumbline.dev/plumbline/internal/remedy"
	"plumbline.dev/plumbline/internal/report"
)

// verified judges an Update by what is there now, never by what PKO said of it.
func (f *checkFacts) verified(status *v1alpha1.DriftCheckStatus, l RunResult) *v1alpha1.DriftCheckStatus {
	fix, update := status.Remediation, f.lastUpdate()
	if update.State == v1alpha1.UpdateWithdrawn {
		fix.OutputsStale = fix.OutputsStale && len(fix.Updates) > 1
		return f.endFix(status, v1alpha1.OutcomeSuperseded, "The Update was not applied: "+update.Message)
	}
	fix.OutputsStale = fix.OutputsStale && !l.renewed

	for i, step := range fix.Plan {
		if step.Decision == v1alpha1.DecisionApply && f.proven(&l.seen, step.URN) {
			fix.Plan[i].Decision = v1alpha1.DecisionVerified
		}
	}
	if unproven := urnsOf(fix.Plan, v1alpha1.DecisionApply); len(unproven) > 0 {
		return f.endFix(status, v1alpha1.OutcomeFailed, f.whyUnproven(&l.seen, unproven)+f.aftermath(fix, l))
	}

	done := named(urnsOf(fix.Plan, v1alpha1.DecisionVerified))
	switch {
	case l.proposal != nil && l.denial == nil && !l.proposal.Held.Empty():
		f.show(fix, l.proposal)
		return f.holding(status, l)
	case f.check.Spec.Action == v1alpha1.ActionAdopt && l.seen.Result == v1alpha1.ResultDrifted:
		return f.endFix(status, v1alpha1.OutcomeAdopted, fmt.Sprintf("Adopted: %s. The rest stays drifted: %s", done, because(fix.Holds)))
	case f.check.Spec.Action == v1alpha1.ActionAdopt:
		return f.endFix(status, v1alpha1.OutcomeAdopted, "Adopted: "+done)
	case status.Standing.Drift == nil:
		return f.endFix(status, v1alpha1.OutcomeHealed, "Fixed and verified: "+done+f.aftermath(fix, l))
	}
	if l.proposal != nil {
		f.show(fix, l.proposal)
	}
	if l.denial != nil {
		fix.Holds = append([]v1alpha1.Hold{*l.denial}, fix.Holds...)
	}
	return f.endFix(status, v1alpha1.OutcomePartlyHealed,
		fmt.Sprintf("Fixed and verified: %s. Still drifted: %s%s", done, status.Standing.Drift.Sentence(), f.aftermath(fix, l)))
}

// proven reports whether a resource that the Update touched is now as it should be.
func (f *checkFacts) proven(seen *drift.Assessment, urn string) bool {
	if !readAll(seen, []string{urn}) {
		return false
	}
	if f.check.Spec.Action == v1alpha1.ActionAdopt {
		return len(remedy.On(seen.Findings, urn)) == 0
	}
	return !slices.ContainsFunc(seen.Unverified, func(u v1alpha1.UnverifiedResource) bool { return u.URN == urn })
}

// readAll reports whether the look read each of the resources.
func readAll(seen *drift.Assessment, urns []string) bool {
	unread := slices.ContainsFunc(seen.Incomplete, func(i v1alpha1.IncompleteResource) bool { return i.URN == "" || slices.Contains(urns, i.URN) })
	return seen.Result != v1alpha1.ResultFailed && seen.Result != v1alpha1.ResultSkipped && !seen.Truncated && !unread
}

// healedAll reports whether a verification, though partial, read all that had drifted and found it put right.
func (f *checkFacts) healedAll(seen *drift.Assessment) bool {
	if !f.verifying() || len(seen.Findings)+len(seen.Unverified) > 0 || f.check.Status.OmittedFindings > 0 {
		return false
	}
	var drifted []string
	for _, finding := range f.check.Status.Findings {
		drifted = append(drifted, finding.URN)
	}
	return readAll(seen, drifted)
}

func (f *checkFacts) whyUnproven(seen *drift.Assessment, urns []string) string {
	update := f.lastUpdate()
	what := fmt.Sprintf("The Update %s succeeded, but", update.Name)
	if update.State != v1alpha1.UpdateSucceeded {
		what = fmt.Sprintf("The Update %s %s, and", update.Name, update.Message)
	}
	if left := remedy.On(seen.Findings, urns...); len(left) > 0 {
		first := left[0]
		if first.Path == "" {
			return fmt.Sprintf("%s %s is still gone", what, named([]string{first.URN}))
		}
		return fmt.Sprintf("%s %s still differs from the program at %s", what, report.URNName(first.URN), first.Path)
	}
	return fmt.Sprintf("%s %s could not be verified: %s", what, named(urns), seen.Cause)
}

// aftermath says what a fix has left for a person to do.
func (f *checkFacts) aftermath(fix *v1alpha1.Remediation, l RunResult) string {
	switch {
	case f.stalledByFix() && !l.renewed:
		return ". PKO gave up on a deployment while the fix ran: set the Stack's annotation pulumi.com/reconciliation-request to have it try again"
	case fix.OutputsStale:
		return ". The Stack's outputs are stale until its next deployment"
	}
	return ""
}
