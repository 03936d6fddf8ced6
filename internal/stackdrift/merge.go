package stackdrift

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/baseline"
	"plumbline.dev/plumbline/internal/drift"
	"plumbline.dev/plumbline/internal/inventory"
	"plumbline.dev/plumbline/internal/text"
)

const (
	// attemptsForgottenAfter is how long a Stack must be seen clean before its fixes stop counting.
	attemptsForgottenAfter = 24 * time.Hour
	causeLimit             = 4096
)

// Observation is the result of one run, or of a check that could not run.
type Observation struct {
	*drift.Assessment
	Check *v1alpha1.DriftCheck
	Time  time.Time
	// Deployment is empty if the Stack was not ready.
	Deployment string
	// Listed says that the check's status lists these findings. It does not list those of a fix's verification.
	Listed bool
	// Revision and Generation are those that PKO has deployed.
	Revision   string
	Generation int64
	// Changes are the events that wait for a check of the Stack, or that this one is for.
	Changes []v1alpha1.ChangeEvent
}

// Merge adds an observation to the record, and returns the findings that it opens or ends.
// Drift ends resource by resource, and only when that resource was read.
func Merge(record *Record, seen Observation) []Transition {
	// The lists are replaced and never changed in place, so a shallow copy will do.
	before := *record
	standing := &record.Standing
	updateKept(record, seen)
	remember(record, seen)
	standing.Sequence++
	standing.Time = v1alpha1.Timestamp(seen.Time)
	if len(seen.Restored) > 0 {
		record.Adopted = baseline.Adopt(record.Adopted, seen.Restored)
	}
	gone := mergeFindings(record, seen)
	standing.Changed = fingerprint(standing.Drift) != fingerprint(before.Standing.Drift)
	if standing.Drift != nil {
		standing.CleanSince = nil
	}

	if seen.IsPartial() {
		concludePartial(record, seen, before.Standing.Drift)
	} else {
		concludeWhole(record, seen)
		// A fix reports more than once, and has changed the drift if any of its results did.
		if before.LastCheck.Name == seen.Check.Name && before.Standing.Changed {
			standing.Changed = true
		}
	}
	record.LastCheck = lastCheckOf(seen.Check)
	setState(record)
	return transitions(&before, record, seen, gone)
}

// concludeWhole takes the result of a check of the whole Stack, whose findings are merged already.
func concludeWhole(record *Record, seen Observation) {
	standing := &record.Standing
	now := standing.Time
	standing.Result = seen.Result
	standing.Reason = seen.Reason
	standing.Cause = text.Cut(seen.Cause, causeLimit)
	if seen.Result == v1alpha1.ResultDrifted && seen.HasGaps {
		standing.Reason = v1alpha1.ReasonIncomplete
	}
	if seen.Deployment != "" && seen.Deployment != standing.Deployment {
		standing.Deployment = seen.Deployment
		standing.Attempts = nil
	}
	// A check that could not run has verified nothing, though it lists nothing as unverified.
	noVerdict := seen.Result == v1alpha1.ResultSkipped || seen.Result == v1alpha1.ResultFailed
	if !noVerdict || len(seen.Unverified)+len(seen.Watched) > 0 {
		record.Unverified = slices.Clone(seen.Unverified)
		standing.Watched = slices.Clone(seen.Watched)
	}

	if seen.Result != v1alpha1.ResultSkipped {
		record.Missed = ""
		record.UncheckedSince = nil
	}
	if !noVerdict {
		record.AlwaysRefreshes = seen.AlwaysRefreshes
		record.OldPulumi = seen.OldPulumi
	}
	if !noVerdict && !seen.Began.IsZero() {
		record.ReadBegan = new(metav1.NewMicroTime(seen.Began.Truncate(time.Microsecond)))
	}
	if standing.Drift == nil {
		record.DeclinedFingerprint = ""
	}
	record.RulesDigest = seen.RuleDigests.Rules
	record.ExceptionsDigest = seen.RuleDigests.Exceptions
	if seen.readWholeStack() {
		standing.LastReadTime = &now
		if started := seen.Check.Status.StartTime; started != nil {
			record.Inventory = &v1alpha1.Inventory{
				Time: *started, Deployment: seen.Deployment, Project: seen.Project, Protected: seen.Protected,
				Resources: inventory.Pack(seen.Assessment.Listed),
			}
		}
	}
	if seen.Result == v1alpha1.ResultInSync {
		standing.CleanSince = cmp.Or(standing.CleanSince, &now)
		if now.Sub(standing.CleanSince.Time) >= attemptsForgottenAfter {
			standing.Attempts = nil
		}
	}
	record.CheckDue = false
}

// partialCause is that of a Stack whose drift has ended in partial checks.
const partialCause = "Partial checks have found no drift, and no check has read the whole Stack since"

// concludePartial changes only what is about the resources that were read. All else stays as the last check of the whole Stack left it.
func concludePartial(record *Record, seen Observation, driftBefore *v1alpha1.KnownDrift) {
	standing := &record.Standing
	inScope := func(u v1alpha1.UnverifiedResource) bool { return seen.InScope(u.URN) }
	record.Unverified = append(slices.DeleteFunc(slices.Clone(record.Unverified), inScope), seen.Unverified...)
	standing.Watched = append(slices.DeleteFunc(slices.Clone(standing.Watched), inScope), seen.Watched...)

	driftEnded := standing.Drift == nil && fingerprint(driftBefore) != ""
	switch {
	case HasFailure(standing):
		// The failure stays as the reason and the cause.
		if driftEnded && standing.Result == v1alpha1.ResultDrifted {
			standing.Result = v1alpha1.ResultIncomplete
		}
	case standing.Drift != nil && standing.Result != v1alpha1.ResultDrifted:
		standing.Result = v1alpha1.ResultDrifted
		standing.Reason = v1alpha1.ReasonChanges
		standing.Cause = ""
	case driftEnded, standing.Result == "":
		// Only a check that reads everything says that there is no drift.
		standing.Result = v1alpha1.ResultIncomplete
		standing.Reason = v1alpha1.ReasonPartial
		standing.Cause = partialCause
	}
	if driftEnded {
		record.DeclinedFingerprint = ""
	}
}

// HasFailure reports whether the last check of the whole Stack could not read all of it.
func HasFailure(standing *v1alpha1.Standing) bool {
	switch standing.Result {
	case v1alpha1.ResultFailed, v1alpha1.ResultSkipped:
		return true
	case v1alpha1.ResultIncomplete:
		return standing.Reason != v1alpha1.ReasonPartial
	case v1alpha1.ResultDrifted:
		return standing.Reason == v1alpha1.ReasonIncomplete
	default:
		return false
	}
}

func (o Observation) readWholeStack() bool { return o.ReadAll() && !o.IsPartial() }

func lastCheckOf(check *v1alpha1.DriftCheck) v1alpha1.LastCheck {
	return v1alpha1.LastCheck{
		Name: check.Name, ByHand: check.Spec.Scheduled == nil && !check.IsOnChange(), Partial: check.Status.Partial, Permalink: check.Status.Permalink,
	}
}

func fingerprint(known *v1alpha1.KnownDrift) string {
	if known == nil {
		return ""
	}
	return known.Fingerprint
}
