package stackdrift

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/drift"
	"plumbline.dev/plumbline/internal/propertypath"
	"plumbline.dev/plumbline/internal/provider/rule"
	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/text"
)

// The cap on a record's findings. The bytes are those of their locations.
const (
	mostFindings     = 100
	mostFindingBytes = 24 << 10
)

func locationOf(open v1alpha1.OpenFinding) report.Location {
	return report.Location{URN: open.URN, Object: open.Object, Path: open.Path}
}

// mergeFindings updates the record's open findings and their sum. It returns the listed ones that are gone, and why.
func mergeFindings(record *Record, seen Observation) (gone []Transition) {
	now := record.Standing.Time
	earlier := map[report.Location]v1alpha1.OpenFinding{}
	for _, open := range record.Findings {
		earlier[locationOf(open)] = open
	}
	var all []v1alpha1.OpenFinding
	for _, found := range seen.Findings {
		// A merged finding goes on from its parts, which may have been findings of their own.
		var before v1alpha1.OpenFinding
		for _, same := range append([]drift.Finding{found}, found.Parts...) {
			if open, wasOpen := earlier[same.Location()]; wasOpen && before.FirstSeen.IsZero() {
				before = open
			}
			delete(earlier, same.Location())
		}
		open := seen.open(found, before, now, record.Standing.LastReadTime)
		open.Author = seen.author(open, before, record, now)
		all = append(all, open)
	}
	if record.Standing.Drift == nil && len(all) > 0 {
		record.Endings = nil
	}
	for _, open := range record.Findings {
		if _, notSeenAgain := earlier[locationOf(open)]; !notSeenAgain {
			continue
		}
		delete(earlier, locationOf(open))
		if !seen.Read(open.URN) {
			open.Unread = open.Unread || seen.InScope(open.URN)
			all = append(all, open)
			continue
		}
		ending := seen.endingOf(open, record)
		gone = append(gone, Transition{open, ending})
		if !slices.Contains(record.Endings, ending) {
			record.Endings = slices.Sorted(slices.Values(append(slices.Clone(record.Endings), ending)))
		}
	}
	listed, overflow := capped(all)
	omitted := overflow
	if !seen.readWholeStack() {
		// The findings omitted earlier are only counts, so a partial read cannot show that they ended.
		omitted = combine(overflow, record.OmittedFindings, func(a, b int32) int32 { return max(a, b) })
	}
	unchanged := omitted == record.OmittedFindings && slices.EqualFunc(record.Findings, listed, sameDrift)
	record.Findings = listed
	record.OmittedFindings = omitted

	tally := combine(tallyOf(listed), omitted, func(a, b int32) int32 { return a + b })
	if tally.Total() == 0 {
		record.Standing.Drift = nil
		return gone
	}
	known := *cmp.Or(record.Standing.Drift, &v1alpha1.KnownDrift{Since: now})
	known.Tally = tally
	known.Severity = worstOf(tally)
	if len(seen.Findings) > 0 {
		known.CheckName = seen.Check.Name
	}
	switch {
	case len(all) == len(seen.Findings) && omitted == overflow:
		known.Fingerprint = drift.Fingerprint(seen.Findings)
	case !unchanged:
		known.Fingerprint = fingerprintOf(listed, omitted)
	}
	record.Standing.Drift = &known
	return gone
}

// endingOf says why a finding of a resource that was read is no longer one.
func (o Observation) endingOf(open v1alpha1.OpenFinding, record *Record) v1alpha1.Ending {
	for _, quiet := range slices.Concat(o.Ignored, o.BelowThreshold) {
		isThere := quiet.URN == open.URN && quiet.Object == open.Object && propertypath.Overlaps(quiet.Path, open.Path)
		// These two say that the drift has ended in another way.
		hasEnded := quiet.Rule == rule.Adopted || quiet.Rule == rule.StaleState
		switch {
		case !isThere, hasEnded, quiet.Rule.Effect() == rule.Harmless:
		case quiet.IsAccepted():
			return v1alpha1.EndingAccepted
		case quiet.IsIgnoredByPolicy(), quiet.Path == open.Path:
			return v1alpha1.EndingIgnored
		}
	}
	targeted := o.wasTargeted(open.URN)
	byDeployment := o.endingByDeployment(open)
	switch {
	case targeted && o.Check.Spec.Action == v1alpha1.ActionAdopt:
		return v1alpha1.EndingAdopted
	case targeted:
		return v1alpha1.EndingFixed
	case byDeployment != "":
		return byDeployment
	case record.RulesDigest != "" && record.RulesDigest != o.RuleDigests.Rules:
		// Under another compareWith a difference may not even be seen.
		return v1alpha1.EndingIgnored
	}
	return v1alpha1.EndingPutBack
}

// wasTargeted reports whether the check has applied a fix or an adoption to the resource.
func (o Observation) wasTargeted(urn string) bool {
	return Applied(o.Check) && slices.ContainsFunc(o.Check.Status.Remediation.Updates, func(u v1alpha1.UpdateRecord) bool {
		return u.State != v1alpha1.UpdateWithdrawn && slices.Contains(u.Targets, urn)
	})
}

// author keeps the one that is known for as long as the live value stays the same. Its event may also come late.
func (o Observation) author(open, before v1alpha1.OpenFinding, record *Record, now metav1.Time) v1alpha1.Author {
	if !before.FirstSeen.IsZero() && sameDrift(before, open) {
		during := period{from: cmp.Or(open.LastAbsent, &metav1.Time{}).Time, to: open.FirstSeen.Time}
		return authorOf(before.Author, open, during, o.Changes)
	}
	// The last complete check may have read the resource as soon as it started.
	during := period{from: cmp.Or(record.Inventory, &v1alpha1.Inventory{}).Time.Time, to: now.Time}
	return authorOf(v1alpha1.Author{}, open, during, o.Changes)
}

// DateFindings gives a check's findings the time at which the record first saw each, and their authors.
func DateFindings(record *Record, findings []v1alpha1.Finding) {
	for i, found := range findings {
		for _, open := range record.Findings {
			if open.URN == found.URN && open.Object == found.Object && open.Path == found.Path {
				findings[i].FirstSeen = new(open.FirstSeen)
				findings[i].Author = *open.Author.DeepCopy()
			}
		}
	}
}

// open turns a finding into an open one. earlier is the zero value if the finding is new.
func (o Observation) open(found drift.Finding, earlier v1alpha1.OpenFinding, now metav1.Time, lastRead *metav1.Time) v1alpha1.OpenFinding {
	open := v1alpha1.OpenFinding{
		URN: found.URN, Object: found.Object, Path: found.Path, Change: found.Change, Severity: found.Severity,
		ChangedBy: found.ChangedBy, FirstSeen: earlier.FirstSeen, LastAbsent: earlier.LastAbsent,
	}
	if earlier.FirstSeen.IsZero() {
		open.FirstSeen = now
		open.LastAbsent = lastRead
	}
	if o.mayKeepDigests(found) {
		open.ExpectedDigest = found.ExpectedDigest
		open.ActualDigest = found.ActualDigest
	}
	switch {
	case o.Listed:
		open.CheckName = o.Check.Name
	case sameDrift(earlier, open):
		open.CheckName = earlier.CheckName
	}
	return open
}

// mayKeepDigests is false of a secret or hidden value, since a short one can be guessed from its digest.
func (o Observation) mayKeepDigests(found drift.Finding) bool {
	return !o.Check.Status.ValuesHidden && !found.Secret
}

// sameDrift passes over the digests that an earlier finding lacks, as one that was seeded from a check does.
func sameDrift(earlier, later v1alpha1.OpenFinding) bool {
	return locationOf(earlier) == locationOf(later) && earlier.Change == later.Change &&
		cmp.Or(earlier.ExpectedDigest, later.ExpectedDigest) == later.ExpectedDigest &&
		cmp.Or(earlier.ActualDigest, later.ActualDigest) == later.ActualDigest
}

// capped sorts findings worst first, lists those that fit, and counts the rest.
func capped(all []v1alpha1.OpenFinding) (listed []v1alpha1.OpenFinding, omitted v1alpha1.Tally) {
	slices.SortFunc(all, func(a, b v1alpha1.OpenFinding) int {
		return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), locationOf(a).Compare(locationOf(b)))
	})
	bytes := 0
	for _, open := range all[:min(len(all), mostFindings)] {
		bytes += len(open.URN) + len(open.Object) + len(open.Path)
		if bytes > mostFindingBytes {
			break
		}
		listed = append(listed, open)
	}
	return listed, tallyOf(all[len(listed):])
}

// Open lists the record's findings, without their values.
func Open(record *Record) []drift.Finding { return asFindings(record.Findings) }

func asFindings(open []v1alpha1.OpenFinding) []drift.Finding {
	findings := make([]drift.Finding, len(open))
	for i, o := range open {
		findings[i].Finding = v1alpha1.Finding{URN: o.URN, Object: o.Object, Path: o.Path, Change: o.Change, Severity: o.Severity}
		findings[i].ExpectedDigest = o.ExpectedDigest
		findings[i].ActualDigest = o.ActualDigest
	}
	return findings
}

func tallyOf(open []v1alpha1.OpenFinding) v1alpha1.Tally { return drift.Tally(asFindings(open)) }

// fingerprintOf equals that of a check that sees the same findings, unless some are omitted or hidden.
func fingerprintOf(listed []v1alpha1.OpenFinding, omitted v1alpha1.Tally) string {
	if omitted.Total() == 0 {
		return drift.Fingerprint(asFindings(listed))
	}
	return text.Digest(32, drift.Fingerprint(asFindings(listed)), fmt.Sprint(omitted))
}

func combine(a, b v1alpha1.Tally, each func(a, b int32) int32) v1alpha1.Tally {
	return v1alpha1.Tally{
		Added: each(a.Added, b.Added), Removed: each(a.Removed, b.Removed), Changed: each(a.Changed, b.Changed),
		High: each(a.High, b.High), Medium: each(a.Medium, b.Medium), Low: each(a.Low, b.Low),
	}
}

func worstOf(tally v1alpha1.Tally) v1alpha1.Severity {
	switch {
	case tally.High > 0:
		return v1alpha1.SeverityHigh
	case tally.Medium > 0:
		return v1alpha1.SeverityMedium
	}
	return v1alpha1.SeverityLow
}
