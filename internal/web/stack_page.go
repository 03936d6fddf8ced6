package web

import (
	"cmp"
	"time"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/fleet"
	"plumbline.dev/plumbline/internal/render"
)

// stackPage is one Stack: its drift, the plan that waits, and its checks.
type stackPage struct {
	fleet.Stack
	Present *v1alpha1.DriftCheckStatus
	// Waiting is the fix that waits for approval, and Approve the command for it.
	Waiting  *v1alpha1.Remediation
	Approve  string
	Commands []command
	Timeline []card
}

type command struct {
	Why  string
	Line string
}

// card is one check on the timeline.
type card struct {
	Name   string
	Time   time.Time
	State  fleet.State
	Action string
	// Outcome is how the fix ended, or the phase while the check has not.
	Outcome string
	// Tone is good, waiting or plain.
	Tone   string
	By     string
	Status *v1alpha1.DriftCheckStatus
}

func newStackPage(detail fleet.Detail, site Site) *stackPage {
	p := &stackPage{Stack: detail.Stack, Present: detail.Present()}
	if waiting := detail.Waiting(); waiting != nil {
		p.Waiting, p.Approve = waiting, site.Command(detail.ApproveArgs()...)
	}
	for _, step := range detail.Steps() {
		if line := site.Command(step.Args...); line != p.Approve {
			p.Commands = append(p.Commands, command{Why: step.Why, Line: line})
		}
	}
	for i := range detail.Checks {
		p.Timeline = append(p.Timeline, newCard(&detail.Checks[i]))
	}
	return p
}

func newCard(check *v1alpha1.DriftCheck) card {
	c := card{
		Name: check.Name, Time: fleet.TimeOf(check), State: cmp.Or(fleet.State(check.Status.Result), fleet.NotChecked),
		Action: words(render.Action(check.Spec)), Tone: "plain", By: fleet.StartedBy(check), Status: &check.Status,
	}
	switch fix := check.Status.Remediation; {
	case !check.Ended():
		c.Outcome, c.Tone = words(string(cmp.Or(check.Status.Phase, v1alpha1.PhasePending))), "waiting"
	case fix == nil:
	case fix.Outcome == v1alpha1.OutcomeHealed, fix.Outcome == v1alpha1.OutcomeAdopted:
		c.Outcome, c.Tone = string(fix.Outcome), "good"
	case fix.Outcome == v1alpha1.OutcomeFailed:
		c.Outcome = "Fix failed"
	default:
		c.Outcome = words(string(fix.Outcome))
	}
	return c
}
