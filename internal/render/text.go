package render

import (
	"fmt"
	"io"
	"strings"
	"time"
)

// Text builds what a command prints on a terminal.
type Text struct {
	Style
	out strings.Builder
	w   io.Writer
	now time.Time
}

// NewText starts text for w. Nothing is written until Flush.
func NewText(w io.Writer, now time.Time) *Text {
	return &Text{Style: NewStyle(w), w: w, now: now}
}

// Linef adds a line. The caller makes its arguments Safe.
func (t *Text) Linef(format string, args ...any) {
	fmt.Fprintf(&t.out, format+"\n", args...)
}

// Gap separates what follows from what came before, if anything did.
func (t *Text) Gap() {
	if written := t.out.String(); written != "" && !strings.HasSuffix(written, "\n\n") {
		t.out.WriteString("\n")
	}
}

// Flush writes what has been added.
func (t *Text) Flush() error {
	_, err := io.WriteString(t.w, t.out.String())
	t.out.Reset()
	return err
}

// Fact adds a labelled line under a headline, unless the value is empty.
func (t *Text) Fact(label, value string) {
	if value != "" {
		t.Linef("  %s %s", t.Dim(fmt.Sprintf("%-9s", label+":")), Safe(value))
	}
}

func (t *Text) section(title string) {
	t.Gap()
	t.Linef("%s", t.Bold(title))
}
