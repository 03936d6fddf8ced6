package process

import (
	"context"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"
)

// Process is a running program and its descendants.
type Process struct {
	session int
	leader  *os.Process
	logFile string
	err     error
	exited  chan struct{} // the program itself has ended
	gone    chan struct{} // so have its descendants
}

// Wait returns once the program has ended, as exec.Cmd's Wait does.
func (p *Process) Wait() error {
	<-p.exited
	return p.err
}

// PID is that of the program itself.
func (p *Process) PID() int { return p.session }

// PIDs lists the program, if it still runs, and its living descendants.
func (p *Process) PIDs() []int {
	select {
	case <-p.gone:
		return nil
	default:
		return members(p.session)
	}
}

// Kill ends the program and its descendants at once, as kill -9 does.
func (p *Process) Kill() {
	if len(p.PIDs()) > 0 {
		killSessions(p.session)
	}
	<-p.exited
}

// Stop asks the program to end, and kills it if it has not within the grace period.
func (p *Process) Stop(grace time.Duration) {
	_ = p.leader.Signal(syscall.SIGTERM) // fails only if it has ended already
	select {
	case <-p.exited:
	case <-time.After(grace):
	}
	p.Kill()
}

// Await polls until ready succeeds. If the program ends first, or three minutes
// pass, the error has the end of its log.
func (p *Process) Await(ctx context.Context, ready func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	for {
		err := ready(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.exited:
			return fmt.Errorf("it ended (%w) with this log:\n%s", p.err, Tail(p.logFile, 30))
		case <-ctx.Done():
			return fmt.Errorf("it is not ready (%w), with this log:\n%s", err, Tail(p.logFile, 30))
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// Tail returns the last lines of a file, or why it cannot be read.
func Tail(file string, count int) string {
	text, err := os.ReadFile(file)
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}
