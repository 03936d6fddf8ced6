package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"k8s.io/utils/clock"
)

func TestABatchWithNothingToFixStillPrintsAList(t *testing.T) {
	var out strings.Builder
	err := (&batch{app: &App{Out: &out, Clock: clock.RealClock{}}, format: formatJSON}).report()
	var list checkList
	if err != nil || json.Unmarshal([]byte(out.String()), &list) != nil || list.Kind != "List" || list.Items == nil {
		t.Errorf("got %q (%v), want an empty List", out.String(), err)
	}
}
