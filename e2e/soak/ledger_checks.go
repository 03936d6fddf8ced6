package main

import (
	"reflect"
	"slices"
	"strings"

	"plumbline.dev/plumbline/api/v1alpha1"
)

// checkRecord follows one DriftCheck.
type checkRecord struct {
	*v1alpha1.DriftCheck
	// since is the revision of its latest status. A run starts after the status that announces it.
	since int64
	// planned is what since was for the run that planned its fix.
	planned int64
	// spoiled says that the Stack or its pod moved under the run in progress.
	spoiled bool
	// objections have stood against its fix without a break since that was recorded.
	objections []string
	// applied counts its Updates that started.
	applied int
	// doomed says that the soak deleted it, and unrecorded that its slot was still due then.
	doomed, unrecorded bool
}

type slot struct {
	stack string
	time  int64
}

// verdict is one look at a Stack, as a check reported it.
type verdict struct {
	revision int64
	check    string
	standing v1alpha1.Standing
}

func (c *checkRecord) stack() string { return c.Spec.StackRef.Name }

func (c *checkRecord) running() bool {
	return c.Status.Phase == v1alpha1.PhaseRunning || c.Status.Phase == v1alpha1.PhaseVerifying
}

func (c *checkRecord) fixing() bool {
	return c.Status.Phase == v1alpha1.PhaseRemediating || c.Status.Phase == v1alpha1.PhaseVerifying
}

func recordsUpdate(check *v1alpha1.DriftCheck) bool {
	return check.Status.Phase == v1alpha1.PhaseRemediating && lastUpdateState(check) == v1alpha1.UpdateRecorded
}

func lastUpdateState(check *v1alpha1.DriftCheck) v1alpha1.UpdateState {
	if fix := check.Status.Remediation; fix != nil && len(fix.Updates) > 0 {
		return fix.Updates[len(fix.Updates)-1].State
	}
	return ""
}

// findChecks lists the existing checks that match, by name.
func (l *ledger) findChecks(match func(*checkRecord) bool) (found []*checkRecord) {
	for _, record := range l.checks {
		if match(record) {
			found = append(found, record)
		}
	}
	slices.SortFunc(found, func(a, b *checkRecord) int { return strings.Compare(a.Name, b.Name) })
	return found
}

func (l *ledger) enterCheck(check *v1alpha1.DriftCheck, deleted bool) {
	record := l.checks[check.UID]
	if record == nil {
		record = &checkRecord{DriftCheck: &v1alpha1.DriftCheck{}}
		l.checks[check.UID] = record
		l.note("check %s created to %s", check.Name, check.Spec.Action)
	}
	if deleted {
		l.note("check %s deleted", check.Name)
		record.unrecorded = record.doomed && l.slotIsDue(check.Spec.Scheduled)
		delete(l.checks, check.UID)
		return
	}
	before, status := record.DriftCheck, &check.Status
	if record.DriftCheck = check; reflect.DeepEqual(&before.Status, status) {
		return
	}
	for _, condition := range status.Conditions[:min(len(status.Conditions), 1)] {
		l.note("check %s %s %s: %s: %.300q", check.Name, status.Phase, lastUpdateState(check), condition.Reason, condition.Message)
	}

	if before.Status.StartTime == nil && status.StartTime != nil {
		l.judgeSlot(record)
	}
	if !reflect.DeepEqual(before.Status.Standing, status.Standing) {
		l.judgeVerdict(record, before.Status.Phase == v1alpha1.PhaseVerifying)
	}
	switch {
	case recordsUpdate(check) && !recordsUpdate(before):
		record.planned, record.objections = record.since, l.objections(record.stack())
	case lastUpdateState(check) == v1alpha1.UpdateWithdrawn && lastUpdateState(before) != v1alpha1.UpdateWithdrawn:
		l.work[fixesStopped]++
	case before.Status.Phase == v1alpha1.PhaseRunning && status.Phase == v1alpha1.PhasePending:
		l.work[runsDropped]++
	}
	record.since, record.spoiled = l.revision, false
}

func (l *ledger) slotIsDue(scheduled *v1alpha1.Scheduled) bool {
	if scheduled == nil || l.policies[scheduled.PolicyName] == nil {
		return false
	}
	last := l.policies[scheduled.PolicyName].Status.LastScheduleTime
	return last == nil || last.Before(&scheduled.Time)
}

// judgeSlot allows a second run only where someone deleted the first before the
// policy had recorded the slot, since nothing is left then to say that it ran.
func (l *ledger) judgeSlot(record *checkRecord) {
	scheduled := record.Spec.Scheduled
	if scheduled == nil || !isSlot(scheduled.Time.Time) {
		return
	}
	key := slot{record.stack(), scheduled.Time.Unix()}
	if first := l.slots[key]; first != nil && !first.unrecorded {
		l.violate(slotOnce, "%s runs the slot that %s has run", record.Name, first.Name)
	}
	l.slots[key] = record
}

func (l *ledger) judgeVerdict(record *checkRecord, verification bool) {
	stack, status := l.stacks[record.stack()], &record.Status
	said := *status.Standing
	stack.verdicts = append(stack.verdicts, verdict{l.revision, record.Name, said})
	l.note("verdict %d of %s: %s %s", said.Sequence, record.Name, said.Result, said.Reason)

	read := said.Result == v1alpha1.ResultInSync || said.Result == v1alpha1.ResultDrifted
	if record.spoiled && (read || said.Reason == v1alpha1.ReasonOutOfMemory) {
		l.violate(yields, "%s reported %s (%s) from a run under which the Stack or its pod moved", record.Name, said.Result, said.Reason)
	}
	for _, d := range stack.drifts {
		if !d.reported && d.isAmong(status.Findings) {
			d.reported = true
			l.work[driftsSeen]++
		}
	}

	// Each drift has a value of its own. One that was there before the run and is still there was there throughout.
	throughout := slices.DeleteFunc(stack.liveDrifts(), func(d *drift) bool { return d.since >= record.since })
	if len(throughout) > 0 {
		l.work[driftsJudged]++
	}
	for _, d := range throughout {
		if status.Remediation != nil && slices.ContainsFunc(status.Remediation.Plan, func(step v1alpha1.PlanStep) bool {
			return step.Decision == v1alpha1.DecisionVerified && resourceOf(step.URN) == d.resource
		}) {
			l.violate(neverCalledClean, "%s calls its fix verified, in spite of %s", record.Name, d)
		}
	}
	if !read || said.Cause != "" {
		l.work[checksUnread]++
		return
	}
	for _, d := range throughout {
		// A verification has counts, and leaves the findings as they were before the fix.
		if said.Drift == nil || int(said.Drift.Total()) < len(throughout) || !verification && !d.isAmong(status.Findings) {
			l.violate(neverCalledClean, "%s read everything and says %s, without %s", record.Name, said.Result, d)
		}
	}
	switch {
	case !verification:
		l.work[checksRead]++
	case status.Remediation.Outcome == v1alpha1.OutcomeHealed, status.Remediation.Outcome == v1alpha1.OutcomePartlyHealed:
		l.work[fixesHealed]++
	}
}

func resourceOf(urn string) string { return urn[strings.LastIndex(urn, ":")+1:] }
