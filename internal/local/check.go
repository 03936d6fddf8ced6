package local

import (
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/ascode"
	"plumbline.dev/plumbline/internal/baseline"
	"plumbline.dev/plumbline/internal/drift"
	"plumbline.dev/plumbline/internal/fleet"
	"plumbline.dev/plumbline/internal/inspect"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/stackdrift"
)

// checkName stands in a record where a StackDrift has the name of a DriftCheck.
const checkName = "local"

// Check is all that decides the check of one stack.
type Check struct {
	Stack Stack
	// Policy may be nil.
	Policy *v1alpha1.DriftPolicy
	// Exceptions are all those of the policy's file.
	Exceptions []v1alpha1.DriftException
	// Before is what earlier runs know. It is nil if no record is kept.
	Before *stackdrift.Record
	Start  time.Time
	AsCode bool
}

// IsNamedBy reports whether an exception is for the stack. It may leave out the project.
func (s Stack) IsNamedBy(exception v1alpha1.DriftException) bool {
	name := strings.TrimSpace(exception.Spec.StackRef.Name)
	return name == s.Name() || name == lastPart(s.Stack)
}

// Inspection says which previews to run.
func (c Check) Inspection() inspect.Inspection {
	spec := c.Policy.EffectiveSpec().DeepCopy()
	for i := range spec.Ignore {
		inAnyProject(&spec.Ignore[i].ResourceMatch)
	}
	for i := range spec.SeverityRules {
		inAnyProject(&spec.SeverityRules[i].ResourceMatch)
	}
	for i := range spec.Remediation.Exclude {
		inAnyProject(&spec.Remediation.Exclude[i])
	}
	// Nothing sends a patch from here, so each is given as a command.
	spec.Remediation.Patches = v1alpha1.PatchesNever

	inspection := inspect.Inspection{StackName: c.Stack.Name(), Stack: pko.StackSpec{Stack: c.Stack.Stack}, Policy: spec}
	for _, exception := range c.Exceptions {
		if c.Stack.IsNamedBy(exception) && exception.InForce(c.Start) {
			inspection.Exceptions = append(inspection.Exceptions, exception)
		}
	}
	if c.Before != nil {
		inspection.Baseline = baseline.Of(c.Before)
		inspection.Follow = stackdrift.ToFollow(c.Before)
	}
	return inspection
}

// inAnyProject makes a rule that names no project match the stack's own name.
func inAnyProject(match *v1alpha1.ResourceMatch) {
	if pattern := strings.TrimSpace(match.Stack); pattern != "" && !strings.Contains(pattern, "/") {
		match.Stack = "*/" + pattern
	}
}

// NotRun is the assessment of a stack for which Pulumi could not be run.
func NotRun(why error) drift.Assessment {
	return drift.Assessment{Result: v1alpha1.ResultFailed, Reason: v1alpha1.ReasonRunnerFailed, Message: why.Error(), Cause: why.Error()}
}

// Conclude turns what the inspection saw into the stack's result, and its next record.
func (c Check) Conclude(seen drift.Assessment, now time.Time) Result {
	if seen.ComparedWith == v1alpha1.CompareWithProgram {
		const taken = "The program in this folder was taken to be the one that is deployed"
		seen.ComparisonNote = strings.TrimPrefix(seen.ComparisonNote+". "+taken, ". ")
	}
	result := Result{Name: c.Stack.Name(), Dir: c.Stack.Dir, Stack: c.Stack.Stack}
	result.readEverything = seen.ReadAll()
	status := &result.Status
	status.Phase = v1alpha1.PhaseComplete
	status.StartTime = new(metav1.NewTime(c.Start))
	status.CompletionTime = new(metav1.NewTime(now))
	if c.Policy != nil {
		status.PolicyName = c.Policy.Name
	}
	seen.Record(status)

	inspection := c.Inspection()
	check := v1alpha1.DriftCheck{ObjectMeta: metav1.ObjectMeta{Name: checkName}}
	check.Status.Findings = status.Findings
	check.Status.ValuesHidden = inspection.Policy.FindingValues == v1alpha1.ValuesHide
	observation := stackdrift.Observation{Assessment: &seen, Check: &check, Time: now, Listed: true}
	after := &stackdrift.Record{}
	if c.Before != nil {
		after = c.Before.DeepCopy()
	}
	transitions := stackdrift.Merge(after, observation)

	result.Up = upCommand(c.Stack, inspection, seen.Findings)
	result.LookUps = fleet.Detail{Record: *after, Checks: []v1alpha1.DriftCheck{check}}.LookUps()
	if c.AsCode && len(seen.Findings) > 0 {
		result.Code = codeOf(status)
	}
	if c.Before == nil {
		return result
	}
	stackdrift.DateFindings(after, status.Findings)
	if known := after.Standing.Drift; known != nil {
		status.DriftedSince = new(known.Since)
	}
	result.History = historyOf(c.Before, after, observation, transitions)
	// A stack that no run has read, as one whose name was mistyped, has nothing to keep.
	wasEverRead := c.Before.Standing.Sequence > 0 || seen.Result != v1alpha1.ResultFailed
	if wasEverRead {
		result.record = withoutMessages(after)
	}
	return result
}

// withoutMessages drops the record's sentences. A provider's error may quote a value, and no later run reads them.
func withoutMessages(record *stackdrift.Record) *stackdrift.Record {
	record.Standing.Cause = ""
	record.LastOverwrite = nil
	// These two depend on a policy in a cluster. The standing says the same.
	record.State = ""
	record.Since = nil
	return record
}

func codeOf(status *v1alpha1.DriftCheckStatus) *ascode.View {
	var findings []ascode.Recorded
	for _, finding := range status.Findings {
		findings = append(findings, ascode.Recorded{Finding: finding, Code: status.Code})
	}
	view := ascode.ViewOf(findings)
	view.Unlisted += int(status.OmittedFindings)
	return &view
}
