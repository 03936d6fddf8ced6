package sandbox

import (
	"path/filepath"
	"time"

	"plumbline.dev/plumbline/e2e/sandbox/offsetclock"
)

// Now is the time by the manager's clock.
func (m *Manager) Now() time.Time { return time.Now().Add(offsetclock.Offset(m.clockFile())) }

// SetClockOffset puts the manager's clock that far ahead of real time, now and after
// a restart. Only e2e/cmd/clockedmanager heeds it. Stop that before moving it back.
func (m *Manager) SetClockOffset(offset time.Duration) error {
	return offsetclock.SetOffset(m.clockFile(), offset)
}

func (m *Manager) clockFile() string { return filepath.Join(m.sandbox.Dir, "clock-offset") }
