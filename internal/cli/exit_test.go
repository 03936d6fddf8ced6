package cli

import (
	"errors"
	"testing"

	"plumbline.dev/plumbline/api/v1alpha1"
)

func TestFailOnPassesMilderDriftOnlyIfAllWasRead(t *testing.T) {
	type status = v1alpha1.DriftCheckStatus
	for name, c := range map[string]struct {
		status status
		want   error
	}{
		"as bad":         {status{Result: "Drifted", Severity: "High"}, exitDrifted},
		"milder":         {status{Result: "Drifted", Severity: "Medium"}, nil},
		"milder, partly": {status{Result: "Drifted", Severity: "Low", Incomplete: []v1alpha1.IncompleteResource{{}}}, exitFailed},
		"failed":         {status{Result: "Failed"}, exitFailed},
	} {
		if got := exitFor(gated(&c.status, v1alpha1.SeverityHigh)); !errors.Is(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
