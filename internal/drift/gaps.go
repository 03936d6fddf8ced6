package drift

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/text"
)

// advice says what to do about each kind of failure.
var advice = map[string]string{
	v1alpha1.ReasonCredentials: "Credentials are missing, wrong or expired: renew those that the Stack uses. " +
		"If a provider's configuration has saved them in the state, set the Stack's runProgram",
	v1alpha1.ReasonForbidden:         "Access was denied: give the Stack's identity the right to read it",
	v1alpha1.ReasonUnreachable:       "A cloud, cluster or backend is unreachable: check its address and the network",
	v1alpha1.ReasonThrottled:         "The cloud throttled the check: lower the policy's parallel",
	v1alpha1.ReasonLocked:            "The stack is locked by another run: wait for it to end",
	v1alpha1.ReasonPendingOperations: "An interrupted update left pending operations in the state: resolve them with pulumi refresh",
	v1alpha1.ReasonTimedOut:          "The check timed out: raise the policy's timeout, or find what hangs",
	v1alpha1.ReasonOutOfMemory:       "Pulumi was killed, most likely for lack of memory: give the workspace more, or lower the policy's parallel",
	v1alpha1.ReasonPulumiTooOld:      "Pulumi is too old: use a newer one in the workspace's image",
}

// gaps is everything that keeps a check from saying "no drift".
type gaps struct {
	refreshFailure *report.Failure
	programFailure *report.Failure
	exportFailure  *report.Failure
	incomplete     []v1alpha1.IncompleteResource
	truncated      bool
}

func finished(r *report.Report) bool { return r.Finished && r.Failure == nil && len(r.Unread) == 0 }

// failureOf is nil for a run that finished, or whose only trouble is with single resources.
func failureOf(r *report.Report) *report.Failure {
	switch {
	case r == nil:
		return &report.Failure{Reason: v1alpha1.ReasonRunnerFailed, Message: "It was not run"}
	case r.Failure == nil && !r.Finished && len(r.Unread) == 0:
		return &report.Failure{Reason: v1alpha1.ReasonPulumiFailed, Message: "Pulumi did not run to its end"}
	default:
		return r.Failure
	}
}

func findGaps(evidence Evidence, rules Rules, program preview) gaps {
	g := gaps{
		refreshFailure: failureOf(evidence.Refresh),
		exportFailure:  evidence.Refresh.ExportFailure,
		truncated:      evidence.Refresh.Truncated,
	}
	unread := slices.Clone(evidence.Refresh.Unread)

	// A preview that was only to list pending changes proves nothing, and so may fail.
	if len(evidence.Baseline.Unverified) > 0 || evidence.needsWholeProgram(rules) {
		g.programFailure = failureOf(evidence.Program)
		if evidence.Program != nil {
			unread = append(unread, evidence.Program.Unread...)
			g.truncated = g.truncated || evidence.Program.Truncated
			g.exportFailure = cmp.Or(g.exportFailure, evidence.Program.ExportFailure)
		}
	}
	for urn, interruption := range program.interrupted {
		unread = append(unread, report.Unread{URN: urn, Failure: interruptedCreation(interruption)})
	}
	unread = slices.Concat(unread, missingFromState(evidence, program), notVerified(evidence, program))

	// A resource is listed once, with the first of its reasons.
	slices.SortStableFunc(unread, func(a, b report.Unread) int { return cmp.Compare(a.URN, b.URN) })
	for _, u := range slices.CompactFunc(unread, func(a, b report.Unread) bool { return a.URN == b.URN }) {
		g.incomplete = append(g.incomplete, v1alpha1.IncompleteResource{URN: u.URN, Reason: u.Reason, Message: u.Message})
	}
	return g
}

func interruptedCreation(interruption report.Interruption) report.Failure {
	known := "It may exist, though the state lacks it"
	switch {
	case interruption.Exists:
		known = "It exists, though the state lacks it"
	case interruption.Missing:
		known = "It does not exist"
	}
	return report.Failure{Reason: v1alpha1.ReasonPendingOperations, Message: "An update was interrupted while it created this. " + known}
}

// missingFromState lists the resources of which it cannot be told whether they are new in the program or were deleted.
func missingFromState(evidence Evidence, program preview) (unread []report.Unread) {
	if evidence.isDeployed() || !evidence.Baseline.MayLackResources {
		return nil
	}
	for urn, step := range program.steps {
		shouldExist := !step.Component && !step.Expires && !report.IsProvider(urn)
		if step.Absent && shouldExist && !evidence.Baseline.IsUnverified(urn) {
			unread = append(unread, report.Unread{URN: urn, Failure: report.Failure{
				Reason:  v1alpha1.ReasonIncomplete,
				Message: "The state lacks it, because it is still to be deployed or because a refresh found it gone: deploy the program",
			}})
		}
	}
	return unread
}

// notVerified lists the unverified resources that the program's preview did not cover.
func notVerified(evidence Evidence, program preview) (unread []report.Unread) {
	for _, resource := range evidence.Baseline.Unverified {
		if program.read(resource.URN) {
			continue
		}
		why := report.Failure{
			Reason:  v1alpha1.ReasonIncomplete,
			Message: "A fix or a refresh has rewritten its state, and the program could not be previewed in full",
		}
		if program.untargeted[resource.URN] {
			why.Message = "A fix or a refresh has rewritten its state, and it is now outside the Stack's targets"
		}
		unread = append(unread, report.Unread{URN: resource.URN, Failure: why})
	}
	return unread
}

// exist reports whether anything was not read.
func (g gaps) exist() bool {
	failed := cmp.Or(g.refreshFailure, g.programFailure, g.exportFailure) != nil
	return failed || g.truncated || len(g.incomplete) > 0
}

// cause puts the worst gap into words. It is empty if there is none.
func (g gaps) cause() string {
	switch {
	case g.refreshFailure != nil:
		return Explain(*g.refreshFailure)
	case g.truncated:
		return fmt.Sprintf("There are more differences than a report carries (%d), so the counts are lower bounds", report.MaxDifferences)
	case g.programFailure != nil:
		return "The program could not be previewed. " + Explain(*g.programFailure)
	case g.exportFailure != nil:
		return ExplainExport(*g.exportFailure)
	case len(g.incomplete) == 0:
		return ""
	}

	first := commonest(g.incomplete)
	who := report.URNName(first.URN)
	if others := len(g.incomplete) - 1; others > 0 {
		who += " and " + text.Count(others, "other resource")
	}
	return "Could not read " + who + ". " + Explain(report.Failure{Reason: first.Reason, Message: first.Message})
}

// commonest is the resource to quote: the first with the reason that most of them share, and if possible with a message.
func commonest(incomplete []v1alpha1.IncompleteResource) v1alpha1.IncompleteResource {
	counts := map[string]int{}
	for _, resource := range incomplete {
		counts[resource.Reason]++
	}
	return slices.MaxFunc(incomplete, func(a, b v1alpha1.IncompleteResource) int {
		return cmp.Or(counts[a.Reason]-counts[b.Reason], min(len(a.Message), 1)-min(len(b.Message), 1))
	})
}

// ExplainExport is Explain for an export of the state.
func ExplainExport(failure report.Failure) string {
	return "The state could not be exported, so values are withheld. " + Explain(failure)
}

// Explain gives a failure's cause and what to do about it, then what Pulumi said.
func Explain(failure report.Failure) string {
	parts := []string{advice[failure.Reason], strings.TrimSpace(failure.Message)}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return cmp.Or(strings.Join(parts, ". "), failure.Reason)
}
