package ledger

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
)

func TestLastDays(t *testing.T) {
	noon := func(day int) metav1.Time { return metav1.Date(2030, 1, day, 12, 0, 0, 0, time.UTC) }
	ledger := &Ledger{
		CompleteSince: noon(2),
		CheckedDays:   []v1alpha1.DayRange{{From: "2030-01-03", To: "2030-01-04"}, {From: "2030-01-06", To: "2030-01-07"}},
		Spells:        []v1alpha1.Spell{{Opened: noon(4), Closed: new(noon(6))}},
	}
	// It is already the 10th there.
	now := noon(9).In(time.FixedZone("", 13*3600))
	NewWithT(t).Expect(LastDays(ledger, 9, now)).To(Equal([]Day{
		{"2030-01-01", Unrecorded}, {"2030-01-02", Unrecorded}, {"2030-01-03", Checked},
		{"2030-01-04", Drifted}, {"2030-01-05", Drifted}, {"2030-01-06", Drifted},
		{"2030-01-07", Checked}, {"2030-01-08", Missed}, {"2030-01-09", Unrecorded},
	}))

	ledger.Spells[0].Closed = nil
	NewWithT(t).Expect(LastDays(ledger, 2, now)).To(HaveEach(HaveField("Mark", Drifted)))
}
