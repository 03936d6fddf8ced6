package stackdrift

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
)

// cleanSpell is how long a Stack must be seen clean before its fixes are forgotten.
const cleanSpell = 24 * time.Hour

// Observation is one look at a Stack.
type Observation struct {
	Check string
	Time  time.Time
	// Deployment is empty if the Stack was not in a state to be looked at.
	Deployment string
	Result     v1alpha1.Result
	Reason     string
	// Cause says what could not be read, and is empty if everything was.
	Cause       string
	Tally       v1alpha1.Tally
	Severity    v1alpha1.Severity
	Fingerprint string
	// Healed says that all known drift was fixed and verified, though something else may be unread.
	Healed bool
}

// Attempts are the automatic fixes that still count for a deployment.
func (v View) Attempts(deployment string) []v1alpha1.Attempt {
	if now := v.Standing(); deployment == "" || deployment == now.Deployment {
		return now.Attempts
	}
	return nil
}

// Next is the standing after an observation.
func (v View) Next(seen Observation) v1alpha1.Standing {
	before, now := v.Standing(), metav1.NewTime(seen.Time.Truncate(time.Second))
	next := *before.DeepCopy()
	next.Sequence++
	next.Time, next.Result, next.Reason, next.Cause = now, seen.Result, seen.Reason, seen.Cause
	if seen.Deployment != "" && seen.Deployment != before.Deployment {
		next.Deployment, next.Attempts = seen.Deployment, nil
	}

	switch {
	case seen.Result == v1alpha1.ResultDrifted:
		next.Drift = &v1alpha1.KnownDrift{Tally: seen.Tally, Severity: seen.Severity, Fingerprint: seen.Fingerprint, Since: now, CheckName: seen.Check}
		next.CleanSince = nil
		if before.Drift != nil {
			next.Drift.Since = before.Drift.Since
		}
		if seen.Cause == "" {
			next.LastReadTime = &now
		}
	case seen.Result == v1alpha1.ResultInSync:
		next.Drift, next.LastReadTime = nil, &now
		if next.CleanSince == nil {
			next.CleanSince = &now
		}
		if now.Sub(next.CleanSince.Time) >= cleanSpell {
			next.Attempts = nil
		}
	case seen.Healed:
		next.Drift = nil
	}

	sameCheck := v.Latest != nil && v.Latest.Name == seen.Check
	next.Changed = fingerprint(next.Drift) != fingerprint(before.Drift) || sameCheck && before.Changed
	return next
}

func fingerprint(drift *v1alpha1.KnownDrift) string {
	if drift == nil {
		return ""
	}
	return drift.Fingerprint
}
