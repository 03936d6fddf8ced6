package process

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const reaperVariable = "PLUMBLINE_SANDBOX_REAPER"

// The reaper is a second copy of whichever program made the supervisor, a test
// binary included, so it has to take over before main.
func init() {
	if dir := os.Getenv(reaperVariable); dir != "" {
		if err := reap(dir); err != nil {
			os.Exit(1)
		}
		os.Exit(0)
	}
}

// reap reads session numbers, negative for one to forget, and cleans up when its input ends.
func reap(dir string) error {
	sessions := map[int]bool{}
	for {
		var session int
		if _, err := fmt.Scan(&session); err != nil {
			break
		}
		if session > 0 {
			sessions[session] = true
		} else {
			delete(sessions, -session)
		}
	}
	killSessions(slices.Collect(maps.Keys(sessions))...)
	return os.RemoveAll(dir)
}

// killSessions goes round again until nothing is left, since a process can fork as it is killed.
func killSessions(sessions ...int) {
	for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); <-time.After(10 * time.Millisecond) {
		pids := members(sessions...)
		if len(pids) == 0 {
			return
		}
		for _, pid := range pids {
			_ = syscall.Kill(pid, syscall.SIGKILL) // fails only if it has ended already
		}
	}
}

// members lists the living processes in the given sessions.
func members(sessions ...int) []int {
	var pids []int
	for _, name := range processNames() {
		pid, err := strconv.Atoi(name)
		if err != nil {
			continue
		}
		if session, err := unix.Getsid(pid); err == nil && slices.Contains(sessions, session) && !zombie(name) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// processNames returns every process ID as text, among other words.
func processNames() []string {
	proc, err := os.Open("/proc")
	if err != nil { // macOS
		listing, _ := exec.Command("ps", "-A", "-o", "pid=").Output()
		return strings.Fields(string(listing))
	}
	defer func() { _ = proc.Close() }()
	names, _ := proc.Readdirnames(0)
	return names
}

// zombie matters in a container whose first process collects no orphans.
func zombie(pid string) bool {
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	return strings.Contains(string(status), "\nState:\tZ")
}
