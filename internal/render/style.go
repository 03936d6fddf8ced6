package render

import (
	"io"
	"os"

	"golang.org/x/term"

	"plumbline.dev/plumbline/api/v1alpha1"
)

// Style colours text. The zero value leaves it plain.
type Style struct{ colour bool }

// NewStyle colours text only if w is a terminal whose user has not opted out.
func NewStyle(w io.Writer) Style {
	return Style{colour: CanRedraw(w) && os.Getenv("NO_COLOR") == ""}
}

// CanRedraw reports whether w is a terminal that understands escape sequences.
func CanRedraw(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Good is green.
func (s Style) Good(text string) string { return s.paint("32", text) }

// Bad is red.
func (s Style) Bad(text string) string { return s.paint("31", text) }

// Warn is yellow.
func (s Style) Warn(text string) string { return s.paint("33", text) }

// Dim is for what matters least.
func (s Style) Dim(text string) string { return s.paint("2", text) }

// Bold is for what matters most.
func (s Style) Bold(text string) string { return s.paint("1", text) }

// Severity names a severity in its colour.
func (s Style) Severity(severity v1alpha1.Severity) string {
	switch severity {
	case v1alpha1.SeverityHigh:
		return s.paint("1;31", string(severity))
	case v1alpha1.SeverityMedium:
		return s.Warn(string(severity))
	default:
		return Safe(string(severity))
	}
}

// Result shows text in the colour of a result.
func (s Style) Result(result v1alpha1.Result, text string) string {
	switch result {
	case v1alpha1.ResultInSync:
		return s.Good(text)
	case v1alpha1.ResultDrifted:
		return s.Bad(text)
	case "":
		return s.Dim(text)
	default:
		return s.Warn(text)
	}
}

// change marks text as Pulumi marks a change.
func (s Style) change(change v1alpha1.Change, text string) string {
	switch change {
	case v1alpha1.ChangeAdded:
		return s.Good("+ " + text)
	case v1alpha1.ChangeRemoved:
		return s.Bad("- " + text)
	default:
		return s.Warn("~ " + text)
	}
}

func (s Style) paint(code, text string) string {
	if !s.colour || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}
