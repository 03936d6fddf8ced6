package stackdrift

import (
	"encoding/json"
	"fmt"
	"slices"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/text"
)

// News is a change that people should hear of.
type News struct {
	// Event is what receivers are told. It is empty for news that is only a Kubernetes event.
	Event v1alpha1.NotifyEvent
	// Reason is the Kubernetes event's. It is empty when drift simply ended.
	Reason string
	// Severity is the drift's. When drift ends, it is the worst of that spell.
	Severity v1alpha1.Severity
	Message  string
	Check    *v1alpha1.DriftCheck
	// Recovered says that checks which had been failing read everything again. Event and Reason are then empty.
	Recovered bool
}

// Warning reports whether the Kubernetes event is a warning.
func (n News) Warning() bool {
	return n.Reason != v1alpha1.EventStackDriftDetected && n.Reason != v1alpha1.EventDriftHealed
}

// announced is what has been said of a Stack.
type announced struct {
	Drift   string            `json:"drift,omitempty"`
	Worst   v1alpha1.Severity `json:"worst,omitempty"`
	Failure string            `json:"failure,omitempty"`
	Plan    string            `json:"plan,omitempty"`
	Holds   string            `json:"holds,omitempty"`
	// Fix is the sequence of the last check whose fix was told.
	Fix int64 `json:"fix,omitempty"`
}

// Announce compares the view with the marker of what was said before. It
// returns the news, and the marker to store in its place.
func (v View) Announce(marker string) ([]News, string) {
	if v.Latest == nil || v.lost {
		return nil, marker
	}
	var said announced
	if json.Unmarshal([]byte(marker), &said) != nil {
		// With no record, fixes before the latest check are history and not news.
		said = announced{Fix: Sequence(v.Latest) - 1}
	}
	if said.Fix > Sequence(v.Latest) {
		// The checks were deleted, and their numbers began again.
		said.Fix = 0
	}
	news := slices.Concat(v.driftNews(&said), v.fixNews(&said), v.endNews(&said), v.failureNews(&said), v.holdNews(&said))
	stored, _ := json.Marshal(said) // strings and a number cannot fail
	return news, string(stored)
}

func (v View) driftNews(said *announced) []News {
	drift := v.Drift()
	if drift == nil || drift.Fingerprint == said.Drift {
		return nil
	}
	said.Drift = drift.Fingerprint
	if drift.Severity.Rank() > said.Worst.Rank() {
		said.Worst = drift.Severity
	}
	news := []News{{Event: v1alpha1.NotifyDrifted, Reason: v1alpha1.EventStackDriftDetected, Severity: drift.Severity, Message: drift.Sentence(), Check: v.Latest}}
	if drift.Severity == v1alpha1.SeverityHigh {
		message := fmt.Sprintf("High-severity findings: %d of %d. See the DriftCheck %s", drift.High, drift.Total(), drift.CheckName)
		news = append(news, News{Reason: v1alpha1.EventHighSeverityDrift, Severity: drift.Severity, Message: message, Check: v.Latest})
	}
	return news
}

func (v View) fixNews(said *announced) []News {
	if Sequence(v.lastFix) <= said.Fix {
		return nil
	}
	said.Fix = Sequence(v.lastFix)
	fix := v.lastFix.Status.Remediation
	switch fix.Outcome {
	case v1alpha1.OutcomeFailed:
		return []News{{Event: v1alpha1.NotifyFailed, Reason: v1alpha1.EventRemediationFailed, Severity: v.lastFix.Status.Severity, Message: fix.Message, Check: v.lastFix}}
	case v1alpha1.OutcomeHealed, v1alpha1.OutcomePartlyHealed:
		return []News{{Reason: v1alpha1.EventDriftHealed, Severity: v.lastFix.Status.Severity, Message: fix.Message, Check: v.lastFix}}
	}
	return nil
}

func (v View) endNews(said *announced) []News {
	if v.Drift() != nil || said.Drift == "" {
		return nil
	}
	message := v1alpha1.NoChangesMessage
	switch {
	case v.lastFix == v.Latest:
		message = v.Latest.Status.Remediation.Message
	case v.Standing().Result != v1alpha1.ResultInSync:
		return nil
	}
	worst := said.Worst
	said.Drift, said.Worst, said.Holds = "", "", ""
	return []News{{Event: v1alpha1.NotifyResolved, Severity: worst, Message: message, Check: v.Latest}}
}

// failureNews goes by the reason alone, since messages carry request ids.
func (v View) failureNews(said *announced) []News {
	now := v.Standing()
	switch {
	case now.Cause == "":
		if said.Failure != "" {
			said.Failure = ""
			return []News{{Recovered: true, Check: v.Latest}}
		}
	case now.Result != v1alpha1.ResultSkipped && said.Failure != now.Reason:
		said.Failure = now.Reason
		return []News{{Event: v1alpha1.NotifyFailed, Reason: v1alpha1.EventDriftCheckFailed, Message: now.Cause, Check: v.Latest}}
	}
	return nil
}

func (v View) holdNews(said *announced) []News {
	var news []News
	// Whoever asks for requireApproval is at a prompt, and needs no telling.
	if check := v.Waiting; check != nil && !check.Spec.RequireApproval && check.Status.Remediation.PlanDigest != said.Plan {
		said.Plan = check.Status.Remediation.PlanDigest
		news = append(news, News{Event: v1alpha1.NotifyApprovalNeeded, Reason: v1alpha1.EventRemediationHeld, Severity: check.Status.Severity, Message: check.Status.Remediation.Message, Check: check})
	}
	if v.Drift() == nil {
		said.Plan = ""
		return news
	}

	check, fix := v.Latest, v.Latest.Status.Remediation
	if !check.Ended() || check.Spec.Action != v1alpha1.ActionRemediate || check.Spec.DryRun || fix == nil || len(fix.Updates) > 0 {
		return news
	}
	reasons := []string{v.Drift().Fingerprint}
	for _, hold := range fix.Holds {
		if hold.Reason == v1alpha1.HoldAlreadyAwaiting {
			return news
		}
		reasons = append(reasons, hold.Reason)
	}
	key := text.Digest(12, reasons...)
	if len(fix.Holds) == 0 || fix.Outcome == v1alpha1.OutcomeSuperseded || key == said.Holds {
		return news
	}
	said.Holds = key
	item := News{Reason: v1alpha1.EventRemediationHeld, Severity: check.Status.Severity, Message: fix.Message, Check: check}
	if fix.Outcome == v1alpha1.OutcomeFailed {
		item.Reason = v1alpha1.EventRemediationFailed
	}
	if fix.Outcome == v1alpha1.OutcomeFailed || slices.Contains(reasons, v1alpha1.HoldMaxAttempts) {
		item.Event = v1alpha1.NotifyFailed
	}
	return append(news, item)
}
