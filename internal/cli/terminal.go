package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"plumbline.dev/plumbline/internal/render"
)

var errCannotAsk = errors.New("there is no terminal to ask on: pass --yes to go ahead without being asked")

func (a *App) canAsk() bool {
	file, ok := a.In.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// confirm asks a question that anything but yes declines.
func (a *App) confirm(ctx context.Context, question string) (bool, error) {
	if !a.canAsk() {
		return false, errCannotAsk
	}
	fmt.Fprintf(a.Err, "%s [y/N] ", question)
	answers := make(chan string, 1)
	go func() {
		line, err := bufio.NewReader(a.In).ReadString('\n')
		if err != nil {
			line = ""
		}
		answers <- line
	}()
	select {
	case <-ctx.Done():
		fmt.Fprintln(a.Err)
		return false, ctx.Err()
	case line := <-answers:
		if line == "" {
			fmt.Fprintln(a.Err)
		}
		answer := strings.ToLower(strings.TrimSpace(line))
		return answer == "y" || answer == "yes", nil
	}
}

func (a *App) text() *render.Text { return render.NewText(a.Out, a.Clock.Now()) }

// notef says something beside the result, on standard error.
func (a *App) notef(format string, args ...any) {
	fmt.Fprintln(a.Err, render.SafeLines(fmt.Sprintf(format, args...), ""))
}

func (a *App) warnf(format string, args ...any) {
	fmt.Fprintln(a.Err, render.NewStyle(a.Err).Warn("Warning:"), render.SafeLines(fmt.Sprintf(format, args...), "  "))
}

// progress shows what a long wait is for, on standard error: one line that is
// redrawn on a terminal, and a line for each change elsewhere.
type progress struct {
	out    io.Writer
	redraw bool
	// Stop ends the display. It may be called more than once.
	Stop func()

	mu   sync.Mutex
	text string
}

func (a *App) progress() *progress {
	p := &progress{out: a.Err, redraw: render.CanRedraw(a.Err), Stop: func() {}}
	if !p.redraw {
		return p
	}
	stop, stopped := make(chan struct{}), make(chan struct{})
	p.Stop = sync.OnceFunc(func() { close(stop); <-stopped })
	start, ticker := a.Clock.Now(), a.Clock.NewTicker(100*time.Millisecond)
	go func() {
		defer close(stopped)
		defer ticker.Stop()
		for frame := 0; ; frame++ {
			select {
			case <-stop:
				fmt.Fprint(p.out, clearLine)
				return
			case <-ticker.C():
				p.draw(frame, a.Clock.Since(start))
			}
		}
	}()
	return p
}

// Update says what is being waited for now.
func (p *progress) Update(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	text = render.Safe(text)
	if text != p.text && !p.redraw {
		fmt.Fprintln(p.out, text)
	}
	p.text = text
}

const clearLine = "\r\x1b[K"

func (p *progress) draw(frame int, elapsed time.Duration) {
	// With wrapping off, a line that is too long for the terminal can still be redrawn.
	const wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.text != "" {
		fmt.Fprintf(p.out, "%s%s%c %s %s%s", clearLine, wrapOff, frames[frame%len(frames)], elapsed.Truncate(time.Second), p.text, wrapOn)
	}
}
