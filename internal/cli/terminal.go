package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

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
