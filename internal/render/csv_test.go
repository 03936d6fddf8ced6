package render

import (
	"strings"
	"testing"
)

func TestACSVCellIsNeverAFormula(t *testing.T) {
	var out strings.Builder
	err := CSV(&out, [][]string{{"=1+1", " @SUM(A1)", "-2", "+a", "\t=x", "a=b", ""}})
	if want := `'=1+1,' @SUM(A1),'-2,'+a,\t=x,a=b,` + "\n"; err != nil || out.String() != want {
		t.Errorf("got %q, %v", out.String(), err)
	}
}
