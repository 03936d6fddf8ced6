package stackdrift

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"plumbline.dev/plumbline/api/v1alpha1"
)

func TestPruning(t *testing.T) {
	h := newHistory()
	h.add(clean, drifted(lowA), drifted(lowA), clean, clean, clean, failed, failed, failed)
	want := []string{"check-2", "check-4", "check-6", "check-8", "check-9"}
	if got := h.prune(2, "720h"); !slices.Equal(got, want) {
		t.Errorf("kept %v, want the changes, the last verdict and the last two: %v", got, want)
	}
	if got, want := h.prune(1, "1h"), []string{"check-6", "check-9"}; !slices.Equal(got, want) {
		t.Errorf("kept %v, want %v", got, want)
	}
	for i := range 150 {
		h.add(drifted(finding(fmt.Sprint(i), v1alpha1.SeverityLow)))
	}
	if got := h.prune(10, "720h"); len(got) != 100 {
		t.Errorf("kept %d changes, want 100", len(got))
	}
}

func TestPruningSparesWhatIsStillNeeded(t *testing.T) {
	h := newHistory()
	h.add(clean).Finalizers = []string{v1alpha1.FinalizerUnverified}
	h.await(h.add(drifted(highA)), "plan")
	h.add(drifted(highA, lowB), unable(drifted(lowB), "a"), unable(drifted(lowB), "a"))
	behind := h.record.DeepCopy()
	h.add(failed, failed)
	h.record = behind
	want := []string{"check-1", "check-2", "check-3", "check-5", "check-6", "check-7"}
	if got := h.prune(1, "1s"); !slices.Equal(got, want) {
		t.Errorf("kept %v, want %v", got, want)
	}
}

func TestOrphansArePruned(t *testing.T) {
	h := newHistory()
	h.add(clean)
	h.add(skipped).Status.Standing = nil // its Stack's name was misspelt
	open := h.add(skipped)
	open.Status = v1alpha1.DriftCheckStatus{}
	const month = 720 * time.Hour
	for _, c := range []struct {
		after time.Duration
		want  []string
		next  time.Duration
	}{
		{2*time.Hour + time.Minute, nil, 59 * time.Minute},
		{3 * time.Hour, []string{"check-2"}, month - 2*time.Hour},
		{month + time.Hour, []string{"check-2", "check-1"}, 0},
	} {
		got, next := PrunableOrphans(h.checks, start.Add(c.after))
		if !slices.Equal(names(got), c.want) || next != c.next {
			t.Errorf("after %s: got %v and %s, want %v and %s", c.after, names(got), next, c.want, c.next)
		}
	}

	burst := slices.Repeat(h.checks[1:2], 200)
	if got, _ := PrunableOrphans(burst, start.Add(2*time.Hour)); len(got) != 200-int(v1alpha1.DefaultHistoryLimit) {
		t.Errorf("of 200 at once, %d are pruned", len(got))
	}
}
