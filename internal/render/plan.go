package render

import (
	"cmp"
	"slices"
	"strings"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/runner/excerpt"
	"plumbline.dev/plumbline/internal/text"
)

// Plan is a fix, arranged for reading.
type Plan struct {
	Steps []Step
	// Obstacles are those that belong to no step: they cover the whole fix, or a resource that is left alone.
	Obstacles []v1alpha1.Hold
}

// Step is a step with the reasons that it was not simply applied.
type Step struct {
	v1alpha1.PlanStep
	Resource  Resource
	Obstacles []v1alpha1.Hold
	// Approval is what became of the approval that the step needs. It is empty if it needs none.
	Approval Approval
	// Unverified is set if the fix gave the step to an Update, and ended with no proof that it worked. It says so.
	Unverified string
	// WillNotLast is set if the step adopts values that the next deployment removes. It says which.
	WillNotLast string
}

// Approval is the state of a step that needs approval, in words.
type Approval string

// The states.
const (
	ApprovalNeeded   Approval = "needs approval"
	ApprovalDeclined Approval = "declined"
	// ApprovalTooLate is for a step of a fix that has ended without it.
	ApprovalTooLate Approval = "not applied"
)

// PlanOf puts each obstacle with its step.
func PlanOf(fix *v1alpha1.Remediation) Plan {
	var plan Plan
	if fix == nil {
		return plan
	}
	for _, step := range fix.Plan {
		plan.Steps = append(plan.Steps, Step{
			PlanStep: step, Resource: ResourceOf(step.URN),
			Approval: approvalOf(fix, step), Unverified: unverified(fix, step), WillNotLast: willNotLast(fix, step),
		})
	}
	// A fix that applied every step and was then stopped has the cause in its message.
	stoppedAfterApplying := slices.ContainsFunc(plan.Steps, func(step Step) bool { return step.Unverified != "" }) &&
		!slices.ContainsFunc(plan.Steps, Step.notApplied)
	for _, obstacle := range fix.Holds {
		shownByStep := obstacle.Reason == v1alpha1.HoldApprovalRequired
		shownByEdit := obstacle.Reason == v1alpha1.HoldProgramDiffers && edited(fix, obstacle.URN)
		shownByMessage := stoppedAfterApplying && obstacle.URN == "" && obstacle.Reason != v1alpha1.HoldDeferred
		if shownByStep || shownByEdit || shownByMessage {
			continue
		}
		if i := slices.IndexFunc(plan.Steps, func(step Step) bool { return step.URN == obstacle.URN }); i >= 0 {
			plan.Steps[i].Obstacles = append(plan.Steps[i].Obstacles, obstacle)
		} else {
			plan.Obstacles = append(plan.Obstacles, obstacle)
		}
	}
	return plan
}

func approvalOf(fix *v1alpha1.Remediation, step v1alpha1.PlanStep) Approval {
	met := func(reason string) bool {
		return slices.ContainsFunc(fix.Holds, func(obstacle v1alpha1.Hold) bool { return obstacle.Reason == reason })
	}
	switch {
	case step.Decision != v1alpha1.DecisionHold:
		return ""
	case fix.Outcome == v1alpha1.OutcomeDeclined, met(v1alpha1.HoldDeclined):
		return ApprovalDeclined
	case fix.Outcome != "", met(v1alpha1.HoldOnHold):
		return ApprovalTooLate
	}
	return ApprovalNeeded
}

func unverified(fix *v1alpha1.Remediation, step v1alpha1.PlanStep) string {
	if fix.Outcome == "" || step.Decision == v1alpha1.DecisionVerified {
		return ""
	}
	for _, update := range slices.Backward(fix.Updates) {
		switch {
		case update.State == v1alpha1.UpdateWithdrawn, !slices.Contains(update.Targets, step.URN):
		case step.Decision == v1alpha1.DecisionHold && !update.Approved:
		case update.State == v1alpha1.UpdateFailed && update.IsPatch():
			return "its patch failed, not verified"
		case update.State == v1alpha1.UpdateFailed:
			return "its Update failed, not verified"
		default:
			return "applied, not verified"
		}
	}
	return ""
}

// willNotLast reads the program edits, since an adopted resource has edits only for the values that will not last.
func willNotLast(fix *v1alpha1.Remediation, step v1alpha1.PlanStep) string {
	var paths []string
	for _, edit := range fix.ProgramEdits {
		if edit.URN == step.URN && step.Operation == v1alpha1.OperationRefresh {
			paths = append(paths, edit.Path)
		}
	}
	if len(paths) == 0 {
		return ""
	}
	return Safe("its next deployment removes " + text.List(paths) + ", unless the program is changed first")
}

func (s Step) notApplied() bool { return s.Decision != v1alpha1.DecisionVerified && s.Unverified == "" }

// LeftAlone gives the obstacles to what a fix that has ended did not apply.
func LeftAlone(fix *v1alpha1.Remediation) []v1alpha1.Hold {
	plan := PlanOf(fix)
	for _, step := range plan.Steps {
		if step.notApplied() {
			plan.Obstacles = append(plan.Obstacles, step.Obstacles...)
		}
	}
	return plan.Obstacles
}

func edited(fix *v1alpha1.Remediation, urn string) bool {
	return slices.ContainsFunc(fix.ProgramEdits, func(edit v1alpha1.ProgramEdit) bool { return edit.URN == urn })
}

// Verb says what the step does.
func (s Step) Verb() string {
	if s.Operation == v1alpha1.OperationRefresh {
		return "adopt"
	}
	return strings.ToLower(string(s.Operation))
}

// Destroys reports whether the step deletes a live resource.
func (s Step) Destroys() bool {
	return s.Operation == v1alpha1.OperationReplace || s.Operation == v1alpha1.OperationDelete
}

// size counts the objects that a Release's step patches. Any other step is one resource.
func (s Step) size() int {
	objects := map[string]bool{}
	for _, change := range s.Changes {
		objects[change.Object] = true
	}
	return max(len(objects), 1)
}

// ToApprove sums up the steps that need approval, as "replace 1 resource and update 2 resources".
func (p Plan) ToApprove() string {
	counts := map[string]int{}
	for _, step := range p.Steps {
		if step.Decision == v1alpha1.DecisionHold {
			counts[step.Verb()] += step.size()
		}
	}
	var parts []string
	for _, verb := range []string{"delete", "replace", "create", "update", "patch", "adopt"} {
		noun := "resource"
		if verb == "patch" {
			noun = "object" // one Release can have many
		}
		if counts[verb] > 0 {
			parts = append(parts, verb+" "+text.Count(counts[verb], noun))
		}
	}
	if len(parts) > 2 {
		parts = []string{strings.Join(parts[:len(parts)-1], ", "), parts[len(parts)-1]}
	}
	return strings.Join(parts, " and ")
}

// ProgramEdit says what to do to the program, as in "set size to large". It is Safe.
func ProgramEdit(edit v1alpha1.ProgramEdit) string {
	place := cmp.Or(Safe(edit.Path), "the resource")
	switch {
	case edit.Change == v1alpha1.ChangeRemoved:
		return "remove " + place
	case edit.Value == "":
		return "set " + place
	case excerpt.MayBePartial(edit.Value):
		return "set " + place + " to its whole live value, which is not shown here"
	}
	return "set " + place + " to " + Value(edit.Value)
}

// Plan adds a fix's steps, what it leaves alone, and any edits to the program.
func (t *Text) Plan(fix *v1alpha1.Remediation) {
	if fix == nil {
		return
	}
	plan := PlanOf(fix)
	if len(plan.Steps) > 0 {
		t.Gap()
		t.Linef("%s %s", t.Bold("Plan"), t.Dim("(before => after)"))
	}
	for _, step := range plan.Steps {
		t.step(step)
	}
	t.Obstacles(plan.Obstacles)
	t.ProgramEdits(fix.ProgramEdits)
}

func (t *Text) step(step Step) {
	heading := step.Verb() + " " + step.Resource.String()
	switch step.Operation {
	case v1alpha1.OperationCreate:
		heading = t.change(v1alpha1.ChangeAdded, heading)
	case v1alpha1.OperationDelete:
		heading = t.change(v1alpha1.ChangeRemoved, heading)
	case v1alpha1.OperationReplace:
		heading = t.Bad("± " + heading)
	default:
		heading = t.change(v1alpha1.ChangeChanged, heading)
	}
	switch {
	case step.Unverified != "":
		heading += "  " + t.Warn("("+step.Unverified+")")
	case step.Approval != "":
		heading += "  " + t.Bold("("+string(step.Approval)+")")
	case step.WillNotLast != "":
		heading += "  " + t.Warn("(will not last)")
	case step.Decision == v1alpha1.DecisionVerified:
		heading += "  " + t.Good("(done and verified)")
	}
	t.Linef("  %s", heading)
	if step.WillNotLast != "" {
		t.Linef("      %s %s", t.Warn("!"), step.WillNotLast)
	}
	for _, change := range step.Changes {
		suffix := ""
		if note := ChangeNote(change); note != "" {
			suffix = "  " + t.Dim("("+note+")")
		}
		t.property(change.Change, ChangePath(change), change.From, change.To, suffix)
	}
	if step.OmittedChanges > 0 {
		t.Linef("      %s", t.Dim("and "+text.Count(step.OmittedChanges, "more change")))
	}
	for _, obstacle := range step.Obstacles {
		t.Linef("      %s %s", t.Warn("! "+Safe(obstacle.Reason)+":"), SafeLines(obstacle.Message, "        "))
	}
}

// ChangeNote says why a change of a plan makes no difference. It is empty for one that does.
func ChangeNote(change v1alpha1.PlanChange) string {
	if change.Rule == "" {
		return ""
	}
	return "no effect: " + Safe(change.Rule)
}

// Obstacles adds why something waits or is left alone.
func (t *Text) Obstacles(obstacles []v1alpha1.Hold) {
	if len(obstacles) > 0 {
		t.section("Not applied")
	}
	for _, obstacle := range obstacles {
		indent := "  "
		if obstacle.URN != "" {
			t.Linef("    %s", ResourceOf(obstacle.URN))
			indent = "      "
		}
		t.Linef("%s%s %s", indent, t.Warn("! "+Safe(obstacle.Reason)+":"), SafeLines(obstacle.Message, indent+"  "))
	}
}

// ProgramEdits adds what to put in the program.
func (t *Text) ProgramEdits(edits []v1alpha1.ProgramEdit) {
	if len(edits) > 0 {
		t.section("To keep the live values, change the program")
	}
	for i, edit := range edits {
		if i == 0 || edit.URN != edits[i-1].URN {
			t.Linef("    %s", ResourceOf(edit.URN))
		}
		t.Linef("      %s", ProgramEdit(edit))
	}
}
