package drift

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
	// ObjectType is the resource's type, or that of a Release's object.
	ObjectType string
	// ByOwner and Default are as for a report.Difference.
	ByOwner, Default bool
	// Controlled says that a controller writes the path by design.
	Controlled bool
	// IgnoredBy names the rule under which the difference is not drift.
	IgnoredBy string
	// matched is as for a report.Difference.
	matched string
}

// Location tells one finding of a Stack from another.
type Location struct{ URN, Object, Path string }

// Location is where the finding is.
func (f Finding) Location() Location { return Location{f.URN, f.Object, f.Path} }

// Compare orders locations by resource, object and path.
func (l Location) Compare(other Location) int {
	return cmp.Or(cmp.Compare(l.URN, other.URN), cmp.Compare(l.Object, other.Object), cmp.Compare(l.Path, other.Path))
}

// Digest covers the location and some values. Without an object it equals what the first release stored.
func (l Location) Digest(length int, values ...string) string {
	parts := append([]string{l.URN, l.Path}, values...)
	if l.Object != "" {
		parts = append(parts, l.Object)
	}
	return text.Digest(length, parts...)
}

// IsKubernetes reports whether the finding is in a Kubernetes object or a Helm Release.
func (f Finding) IsKubernetes() bool { return strings.HasPrefix(f.Type, "kubernetes:") }

// IsGone reports whether the whole resource, or the whole object of a Release, is gone.
func (f Finding) IsGone() bool { return f.Path == "" && f.Change == v1alpha1.ChangeRemoved }

// newFinding takes a difference that goes from the expected value to the live one.
func newFinding(urn string, d report.Difference) Finding {
	found := Finding{
		Finding: v1alpha1.Finding{
			URN: urn, Type: report.URNType(urn), Name: report.URNName(urn), Object: d.Object,
			Path: d.Path, Item: d.Item, Change: v1alpha1.Change(d.Change), Expected: d.Old, Actual: d.New, ChangedBy: d.Writer,
		},
		ExpectedDigest: d.OldDigest, ActualDigest: d.NewDigest, Secret: d.Secret, Origin: d.Origin,
		ObjectType: cmp.Or(d.ObjectType, report.URNType(urn)), ByOwner: d.ByOwner, Default: d.Default, matched: d.Matched,
	}
	if at, err := time.Parse(time.RFC3339, d.WrittenAt); err == nil {
		found.ChangedAt = new(metav1.NewTime(at))
	}
	return found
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
		each[i] = f.Location().Digest(64, string(f.Change), f.ExpectedDigest, f.ActualDigest)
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
	return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), a.Location().Compare(b.Location()))
}
