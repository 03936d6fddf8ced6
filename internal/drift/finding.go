package drift

import (
	"cmp"
	"slices"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/text"
)

// Finding is a finding with what a status leaves out.
type Finding struct {
	v1alpha1.Finding
	// The digests cover the whole values. They are empty for a secret or an absent value.
	ExpectedDigest, ActualDigest string
	// External says that the program only reads the resource, so no fix can change it.
	External bool
	// Secret says that the values are masked.
	Secret bool
	// Origin says whether the provider noticed the difference.
	Origin report.Origin
}

// newFinding takes a difference that goes from the expected value to the live one.
func newFinding(urn string, d report.Difference) Finding {
	return Finding{
		Finding: v1alpha1.Finding{
			URN: urn, Type: report.URNType(urn), Name: report.URNName(urn),
			Path: d.Path, Change: v1alpha1.Change(d.Change), Expected: d.Old, Actual: d.New,
		},
		ExpectedDigest: d.OldDigest, ActualDigest: d.NewDigest, Secret: d.Secret, Origin: d.Origin,
	}
}

func wholeResource(urn string, change report.Change) Finding {
	return newFinding(urn, report.Difference{Change: change})
}

// Fingerprint is the same for the same drift, in any order and however it was seen. It is empty for none.
func Fingerprint(findings []Finding) string {
	if len(findings) == 0 {
		return ""
	}
	each := make([]string, len(findings))
	for i, f := range findings {
		each[i] = text.Digest(64, f.URN, f.Path, string(f.Change), f.ExpectedDigest, f.ActualDigest)
	}
	slices.Sort(each)
	return text.Digest(32, each...)
}

// Tally counts findings by change and by severity.
func Tally(findings []Finding) v1alpha1.Tally {
	var tally v1alpha1.Tally
	for _, found := range findings {
		switch found.Change {
		case v1alpha1.ChangeAdded:
			tally.Added++
		case v1alpha1.ChangeRemoved:
			tally.Removed++
		default:
			tally.Changed++
		}
		switch found.Severity {
		case v1alpha1.SeverityHigh:
			tally.High++
		case v1alpha1.SeverityMedium:
			tally.Medium++
		default:
			tally.Low++
		}
	}
	return tally
}

func worstFirst(a, b Finding) int {
	return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), cmp.Compare(a.URN, b.URN), cmp.Compare(a.Path, b.Path))
}
