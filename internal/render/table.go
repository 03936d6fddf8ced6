package render

import (
	"io"
	"regexp"
	"strings"
	"unicode/utf8"
)

var colourCode = regexp.MustCompile("\x1b\\[[0-9;]*m")

// Table writes rows in columns as kubectl does. Cells may be coloured, which
// text/tabwriter would count as width, and must already be Safe.
func Table(w io.Writer, rows [][]string) error {
	const gap = 3
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], width(cell))
		}
	}
	var out strings.Builder
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(cell + strings.Repeat(" ", widths[i]-width(cell)+gap))
		}
		out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func width(cell string) int {
	return utf8.RuneCountInString(colourCode.ReplaceAllString(cell, ""))
}
