package stackdrift

import (
	"cmp"
	"slices"
	"time"

	"plumbline.dev/plumbline/api/v1alpha1"
)

const mostKept = 100

// Prunable picks the checks of one Stack that its history no longer needs. history has its defaults filled in.
func Prunable(checks []v1alpha1.DriftCheck, history v1alpha1.History, now time.Time) []*v1alpha1.DriftCheck {
	var ended []*v1alpha1.DriftCheck
	for i := range checks {
		if check := &checks[i]; check.Ended() && check.DeletionTimestamp.IsZero() {
			ended = append(ended, check)
		}
	}
	slices.SortFunc(ended, func(a, b *v1alpha1.DriftCheck) int {
		return cmp.Or(endTime(b).Compare(endTime(a)), cmp.Compare(Sequence(b), Sequence(a)), cmp.Compare(b.Name, a.Name))
	})

	needed := neededOf(checks, ended)
	oldest := now.Add(-history.KeepChangesFor.Or(v1alpha1.DefaultKeepChangesFor))
	room := mostKept - len(needed)
	var prunable []*v1alpha1.DriftCheck
	for i, check := range ended {
		switch {
		case needed[check.Name]:
		case room > 0 && (i < int(*history.Limit) || marksChange(check) && endTime(check).After(oldest)):
			room--
		default:
			prunable = append(prunable, check)
		}
	}
	return prunable
}

// neededOf names the ended checks that hold something no other does.
func neededOf(checks []v1alpha1.DriftCheck, newestFirst []*v1alpha1.DriftCheck) map[string]bool {
	view := Of(checks)
	needed := map[string]bool{}
	verdictSeen := false
	for _, check := range newestFirst {
		verdict := check.Status.Result == v1alpha1.ResultInSync || check.Status.Result == v1alpha1.ResultDrifted
		listsDrift := view.Drift() != nil && view.Drift().CheckName == check.Name
		if check == view.Latest || listsDrift || verdict && !verdictSeen || slices.Contains(check.Finalizers, v1alpha1.FinalizerUnverified) {
			needed[check.Name] = true
		}
		verdictSeen = verdictSeen || verdict
	}
	return needed
}

func marksChange(check *v1alpha1.DriftCheck) bool {
	status := &check.Status
	return status.Standing != nil && status.Standing.Changed || status.Remediation != nil && len(status.Remediation.Updates) > 0
}

func endTime(check *v1alpha1.DriftCheck) time.Time {
	if check.Status.CompletionTime == nil {
		return check.CreationTimestamp.Time
	}
	return check.Status.CompletionTime.Time
}
