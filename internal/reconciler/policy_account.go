package reconciler

import (
	"time"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/stackdrift"
)

// governedStack is one of a policy's Stacks, with its checks.
type governedStack struct {
	*pko.Stack
	checks      []v1alpha1.DriftCheck
	view        stackdrift.View
	beyondLimit bool
}

// account is all that a policy keeps of a Stack, so that it never holds a copy of a fleet's checks.
type account struct {
	line        v1alpha1.StackSummary
	drift       *v1alpha1.KnownDrift
	beyondLimit bool
	// lookedAt is zero until a check has reported.
	lookedAt time.Time
	// queuedFor is the earliest slot whose check waits for nothing but the pool, or zero.
	queuedFor time.Time
	// order is nil if the Stack needs no new check.
	order *order
}

func (s governedStack) account(policy *v1alpha1.DriftPolicy, due *slot, now time.Time) account {
	return account{
		line: s.view.Summary(s.Name), drift: s.view.Drift(), beyondLimit: s.beyondLimit,
		lookedAt: s.view.Standing().Time.Time, queuedFor: s.queuedFor(), order: s.order(policy, due, now),
	}
}

func (s governedStack) queuedFor() (earliest time.Time) {
	for i := range s.checks {
		check, slot := &s.checks[i], s.checks[i].Spec.Scheduled
		if isQueued(check) && check.Status.WaitingSince == nil && slot != nil && (earliest.IsZero() || slot.Time.Time.Before(earliest)) {
			earliest = slot.Time.Time
		}
	}
	return earliest
}
