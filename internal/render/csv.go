package render

import (
	"encoding/csv"
	"io"
	"strings"
)

// CSV writes rows that a spreadsheet reads as text, and never as a formula.
func CSV(w io.Writer, rows [][]string) error {
	for _, row := range rows {
		for i, cell := range row {
			row[i] = Safe(cell)
			if strings.IndexAny(strings.TrimSpace(row[i]), "=+-@") == 0 {
				row[i] = "'" + row[i]
			}
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}
