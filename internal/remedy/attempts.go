package remedy

import (
	"slices"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/drift"
	"plumbline.dev/plumbline/internal/text"
)

const (
	mostAttemptsKept = 300
	// pathsCounted bounds the entries that one resource takes.
	pathsCounted = 4
)

// attemptKeys identify the drift of one resource. Values are left out: a
// controller that writes a new one each time is still the same fight.
func attemptKeys(findings []drift.Finding) []string {
	keys := make([]string, len(findings))
	for i, finding := range findings {
		keys[i] = text.Digest(12, finding.URN, finding.Path)
	}
	return keys
}

// attemptsAt is the most fixes that any of one resource's findings has had.
func attemptsAt(attempts []v1alpha1.Attempt, findings []drift.Finding) int32 {
	keys := attemptKeys(findings)
	var most int32
	for _, attempt := range attempts {
		if slices.Contains(keys, attempt.Key) {
			most = max(most, attempt.Count)
		}
	}
	return most
}

// CountAttempt adds a fix of the part to attempts, and says which attempt it is.
func CountAttempt(attempts []v1alpha1.Attempt, part Part, findings []drift.Finding) ([]v1alpha1.Attempt, int32) {
	attempts = slices.Clone(attempts)
	var number int32
	for _, urn := range part.Roots {
		keys := attemptKeys(On(findings, urn))
		for position, key := range keys {
			entry := v1alpha1.Attempt{Key: key}
			if i := slices.IndexFunc(attempts, func(a v1alpha1.Attempt) bool { return a.Key == key }); i >= 0 {
				entry = attempts[i]
				attempts = slices.Delete(attempts, i, i+1)
			} else if position >= pathsCounted {
				continue
			}
			entry.Count++
			attempts, number = append(attempts, entry), max(number, entry.Count)
		}
	}
	return attempts[max(len(attempts)-mostAttemptsKept, 0):], number
}
