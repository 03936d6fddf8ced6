// Package ledger keeps the past of a Stack: it notes what happens in the journal of
// its StackDrift, adds that to its DriftLedger, and sums ledgers up. It is pure.
package ledger

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/fleet"
	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/stackdrift"
	"plumbline.dev/plumbline/internal/text"
)

const (
	findingsPerSpell = 5
	// mostOwed bounds each list of a journal, for when its ledger cannot be written.
	mostOwed = 100
)

// NewEntry cuts an entry to the schema's bounds. identity tells it from others of its kind and subject.
func NewEntry(entry v1alpha1.LedgerEntry, identity string, now time.Time) v1alpha1.LedgerEntry {
	entry.ID, entry.Time = text.Digest(16, string(entry.Kind), entry.Subject, identity), metav1.NewTime(now).Rfc3339Copy()
	entry.Subject, entry.By = text.Cut(entry.Subject, 300), text.Cut(entry.By, 256)
	entry.Why, entry.What = text.Cut(entry.Why, 500), text.Cut(entry.What, 500)
	return entry
}

// Owe adds to the record's journal. It changes no list in place, since a record may share them with a cache.
func Owe(record *stackdrift.Record, more v1alpha1.JournalPage, now time.Time) {
	owed := cmp.Or(record.Journal.Owed, &v1alpha1.JournalPage{}).DeepCopy()
	owed.Days, owed.Spells = append(owed.Days, more.Days...), append(owed.Spells, more.Spells...)
	for _, entry := range more.Entries {
		if !hasEntry(owed.Entries, entry.ID) {
			owed.Entries = append(owed.Entries, entry)
		}
	}
	if max(len(owed.Days), len(owed.Spells), len(owed.Entries)) > mostOwed {
		owed.Lost = new(metav1.NewTime(now).Rfc3339Copy())
		owed.Days, owed.Spells, owed.Entries = last(owed.Days, mostOwed), last(owed.Spells, mostOwed), last(owed.Entries, mostOwed)
	}
	if len(owed.Days)+len(owed.Spells)+len(owed.Entries) > 0 {
		record.Journal.Owed = owed
	}
}

func last[T any](items []T, n int) []T { return items[max(len(items)-n, 0):] }

func hasEntry(entries []v1alpha1.LedgerEntry, id string) bool {
	return slices.ContainsFunc(entries, func(e v1alpha1.LedgerEntry) bool { return e.ID == id })
}

// NoteResult notes the day of a complete check, and a spell that has opened, got worse or closed.
func NoteResult(record *stackdrift.Record, now time.Time) {
	journal, known := &record.Journal, record.Standing.Drift
	var page v1alpha1.JournalPage
	if read := record.Standing.LastReadTime; read != nil && dayOf(read.Time) > journal.Day {
		journal.Day = dayOf(read.Time)
		page.Days = []string{journal.Day}
	}
	if open := journal.Spell.DeepCopy(); open != nil && (known == nil || !known.Since.Equal(&open.Opened)) {
		open.Closed, open.Endings = new(record.Standing.Time), record.Endings
		journal.Spell, page.Spells = nil, append(page.Spells, *open)
	}
	if known != nil {
		if open := withFindings(cmp.Or(journal.Spell, &v1alpha1.Spell{Opened: known.Since}), record); !equality.Semantic.DeepEqual(open, journal.Spell) {
			journal.Spell, page.Spells = open, append(page.Spells, *open)
		}
	}
	Owe(record, page, now)
}

func withFindings(spell *v1alpha1.Spell, record *stackdrift.Record) *v1alpha1.Spell {
	spell = spell.DeepCopy()
	if severity := record.Standing.Drift.Severity; severity.Rank() > spell.Severity.Rank() {
		spell.Severity = severity
	}
	for _, open := range record.Findings[:min(len(record.Findings), findingsPerSpell)] {
		if found := (v1alpha1.SpellFinding{Severity: open.Severity, What: text.Cut(stackdrift.Describe(open), 400)}); !slices.Contains(spell.Findings, found) {
			spell.Findings = append(spell.Findings, found)
		}
	}
	slices.SortStableFunc(spell.Findings, func(a, b v1alpha1.SpellFinding) int { return b.Severity.Rank() - a.Severity.Rank() })
	spell.Findings = spell.Findings[:min(len(spell.Findings), findingsPerSpell)]
	return spell
}

// NoteCheck notes what a check that has ended applied, and who approved or declined its plan.
func NoteCheck(record *stackdrift.Record, check *v1alpha1.DriftCheck, now time.Time) {
	fix := check.Status.Remediation
	if fix == nil || check.Spec.Action == v1alpha1.ActionDetect || check.Spec.DryRun {
		return
	}
	var page v1alpha1.JournalPage
	note := func(entry v1alpha1.LedgerEntry) {
		entry.Subject = "DriftCheck " + check.Name
		page.Entries = append(page.Entries, NewEntry(entry, string(check.UID), now))
	}
	var steps []string
	for _, step := range fix.Plan {
		steps = append(steps, strings.ToLower(string(step.Operation))+" "+report.URNName(step.URN))
	}
	if check.Spec.ApprovedPlan != "" {
		note(v1alpha1.LedgerEntry{Kind: v1alpha1.EntryApproval, By: check.Annotations[v1alpha1.AnnotationApprovedBy], What: "the plan " + check.Spec.ApprovedPlan})
	}
	if stackdrift.Applied(check) {
		kind := map[v1alpha1.Action]v1alpha1.EntryKind{v1alpha1.ActionRemediate: v1alpha1.EntryFix, v1alpha1.ActionAdopt: v1alpha1.EntryAdoption}
		note(v1alpha1.LedgerEntry{Kind: kind[check.Spec.Action], By: fleet.StartedBy(check), What: fmt.Sprintf("%s: %s", fix.Outcome, text.List(steps))})
	}
	if fix.Outcome == v1alpha1.OutcomeDeclined {
		note(v1alpha1.LedgerEntry{Kind: v1alpha1.EntryRefusal, By: fix.DeclinedBy, Why: check.Spec.Declined, What: "the plan " + fix.PlanDigest})
	}
	Owe(record, page, now)
}

// NoteInForce notes the holds and exceptions that have begun, changed or ended. freezes are the holds by annotation.
func NoteInForce(record *stackdrift.Record, freezes []fleet.Freeze, exceptions []v1alpha1.DriftException, now time.Time) {
	var current []v1alpha1.LedgerEntry
	for _, freeze := range freezes {
		until := "until it is released"
		if freeze.Until != nil {
			until = "until " + freeze.Until.UTC().Format(time.RFC3339)
		}
		entry := v1alpha1.LedgerEntry{Kind: v1alpha1.EntryHold, Subject: "the " + freeze.On + "'s annotation", Why: freeze.Reason, What: until}
		current = append(current, NewEntry(entry, until+freeze.Reason, now))
	}
	for _, e := range exceptions {
		entry := v1alpha1.LedgerEntry{
			Kind: v1alpha1.EntryHold, Subject: "DriftException " + e.Name, By: e.Annotations[v1alpha1.AnnotationRequestedBy],
			Why: e.Spec.Reason, What: "until " + e.Spec.Until.UTC().Format(time.RFC3339),
		}
		if _, partial := fleet.Split([]v1alpha1.DriftException{e}); len(partial) > 0 {
			entry.Kind, entry.What = v1alpha1.EntryException, partial[0].Verb()+" "+entry.What+": "+partial[0].Covers
		}
		current = append(current, NewEntry(entry, fmt.Sprint(e.UID, e.Generation), now))
	}

	var page v1alpha1.JournalPage
	var inForce []v1alpha1.LedgerEntry
	for _, noted := range record.Journal.InForce {
		if hasEntry(current, noted.ID) {
			inForce = append(inForce, noted)
		} else {
			page.Entries = append(page.Entries, NewEntry(v1alpha1.LedgerEntry{Kind: v1alpha1.EntryEnded, Subject: noted.Subject}, noted.ID+noted.Time.String(), now))
		}
	}
	for _, entry := range current {
		if !hasEntry(inForce, entry.ID) && len(inForce) < mostOwed {
			inForce = append(inForce, v1alpha1.LedgerEntry{ID: entry.ID, Time: entry.Time, Kind: entry.Kind, Subject: entry.Subject})
			// The same hold can be set again after it was released.
			page.Entries = append(page.Entries, NewEntry(entry, entry.ID+entry.Time.String(), now))
		}
	}
	record.Journal.InForce = inForce
	Owe(record, page, now)
}

func dayOf(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// NoteExpiry notes a warning, an extension or a deletion. Call it before the record gets the next expiry.
func NoteExpiry(record *stackdrift.Record, next *v1alpha1.Expiry, stack metav1.Object, now time.Time) {
	if next == nil {
		return
	}
	before, page := cmp.Or(record.Expiry, &v1alpha1.Expiry{}), v1alpha1.JournalPage{}
	note := func(kind v1alpha1.EntryKind, what string, at metav1.Time) {
		what += at.UTC().Format(time.RFC3339)
		page.Entries = append(page.Entries, NewEntry(v1alpha1.LedgerEntry{Kind: kind, What: what}, string(stack.GetUID())+what, now))
	}
	if stack.GetAnnotations()[v1alpha1.AnnotationExpiresAt] != "" && before.Deadline.Before(&next.Deadline) {
		note(v1alpha1.EntryExtension, "until ", next.Deadline)
	}
	if next.WarnedAt != nil && !next.WarnedAt.Equal(before.WarnedAt) {
		note(v1alpha1.EntryExpiryWarning, "of its deletion at ", next.At)
	}
	if before.Phase == v1alpha1.ExpiryDeleting && (next.Phase == v1alpha1.ExpiryExpired || next.Phase == v1alpha1.ExpiryDestroyFailed) {
		note(v1alpha1.EntryExpiry, "deleted under the policy "+record.PolicyName+", since its time was over at ", next.Deadline)
	}
	Owe(record, page, now)
}
