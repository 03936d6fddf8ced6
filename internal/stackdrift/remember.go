package stackdrift

import (
	"slices"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/baseline"
	"plumbline.dev/plumbline/internal/drift"
)

// remember updates the differences that the next check must look for. The record is still as it was before this check.
func remember(record *Record, seen Observation) {
	var differences []v1alpha1.RememberedDifference
	for _, whole := range slices.Concat(seen.Findings, seen.BelowThreshold, seen.Ignored) {
		// What a built-in rule excuses would not be drift under any policy.
		if whole.Rule != "" {
			continue
		}
		for _, found := range drift.Leaves([]drift.Finding{whole}) {
			difference := seen.remembered(found)
			difference.Accepted = whole.IgnoredBy != ""
			differences = append(differences, difference)
		}
	}

	known := baseline.Of(record)
	remembered, allFit := known.Remember(differences, seen.Read)
	record.Remembered = remembered
	// After an upgrade, the old version stays until all that the new rules find has been remembered.
	remembersAll := seen.readWholeStack() && allFit
	if !known.Upgraded || remembersAll {
		record.Standing.RulesVersion = baseline.RulesVersion
	}
}

func (o Observation) remembered(found drift.Finding) v1alpha1.RememberedDifference {
	difference := v1alpha1.RememberedDifference{
		URN: found.URN, Object: found.Object, Path: found.Path, Change: found.Change, Severity: found.Severity,
		Undeclared: found.Origin.IsUndeclared(), FoundByUpgrade: found.FoundByUpgrade,
	}
	if o.mayKeepDigests(found) {
		difference.ExpectedDigest = found.ExpectedDigest
		difference.ActualDigest = found.ActualDigest
	}
	return difference
}
