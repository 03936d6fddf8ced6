// Package offsetclock is a clock that one process runs on and another can move.
// It keeps real time, plus an offset that is stored in a file.
package offsetclock

import (
	"context"
	"os"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	testingclock "k8s.io/utils/clock/testing"

	"plumbline.dev/plumbline/e2e/sandbox/process"
)

// Variable names the file in the environment of the process that runs on the clock.
const Variable = "PLUMBLINE_SANDBOX_CLOCK"

// SetOffset moves every clock that runs on the file.
func SetOffset(file string, offset time.Duration) error {
	return process.WriteFile(file, []byte(offset.String()))
}

// Offset is zero until one has been set.
func Offset(file string) time.Duration {
	text, _ := os.ReadFile(file)
	offset, _ := time.ParseDuration(string(text))
	return offset
}

// Clock implements clock.WithTicker. A move fires the timers that it passes.
type Clock struct {
	*testingclock.FakeClock

	file string
	mu   sync.Mutex
}

// New returns a clock whose timers run until ctx ends.
func New(ctx context.Context, file string) *Clock {
	c := &Clock{FakeClock: testingclock.NewFakeClock(time.Time{}), file: file}
	c.Now()
	go wait.UntilWithContext(ctx, func(context.Context) { c.Now() }, 20*time.Millisecond)
	return c
}

// Now reads the file each time, so a move has taken effect as soon as SetOffset returns.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now().Add(Offset(c.file))
	c.SetTime(now)
	return now
}

// Since is the time that has passed on this clock.
func (c *Clock) Since(then time.Time) time.Duration { return c.Now().Sub(then) }

// Sleep waits, where a fake clock's would move the time.
func (c *Clock) Sleep(d time.Duration) { <-c.After(d) }
