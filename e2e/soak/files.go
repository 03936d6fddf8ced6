package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"plumbline.dev/plumbline/e2e/sandbox"
	"plumbline.dev/plumbline/e2e/testprovider/cloud"
)

func backend(box *sandbox.Sandbox) string {
	return filepath.Join(box.Operator.StateDir, namespace, ".pulumi")
}

func (s *soak) locks(stack string) []string {
	files, _ := filepath.Glob(filepath.Join(backend(s.box), "locks", "*", stack, "dev", "*.json")) // the pattern is well formed
	return files
}

// watchFiles traces each write of a Stack's state, its lock or its cloud to an Update.
// The provider logs every call that changes the cloud, and no preview.
func (s *soak) watchFiles() {
	judged := map[string]time.Time{}
	for s.pause(100 * time.Millisecond) {
		for _, stack := range s.ledger.stacks {
			locks := s.locks(stack.name)
			for i, file := range append(locks, stack.stateFile, filepath.Join(string(stack.cloud), string(cloud.Calls))) {
				info, err := os.Stat(file)
				if i >= len(locks) {
					s.must(err)
				}
				if err == nil && !info.ModTime().Equal(judged[file]) {
					judged[file] = info.ModTime()
					s.catchUp()
					s.ledger.locked(func() { s.ledger.judgeWrite(stack, file, info.ModTime()) })
				}
				if err == nil && i < len(locks) {
					s.breakStrandedLock(file)
				}
			}
		}
	}
}

// breakStrandedLock does what a person must when a pod dies during an Update. The lock is known to be an Update's.
func (s *soak) breakStrandedLock(file string) {
	var lock struct{ PID int }
	content, _ := os.ReadFile(file) // it may have been released
	if json.Unmarshal(content, &lock) != nil || commandOf(lock.PID) != "" || os.Remove(file) != nil {
		return
	}
	s.ledger.locked(func() { s.ledger.work[locksBroken]++ })
}

// commandOf is empty for a process that has ended.
func commandOf(pid int) string {
	command, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
	return strings.ReplaceAll(string(command), "\x00", " ")
}

// processesOf finds all that runs in the Stack's pods, past or present, by the cloud's folder in its environment.
func processesOf(stack *stackRecord) (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		environment, _ := os.ReadFile("/proc/" + entry.Name() + "/environ")
		if strings.Contains(string(environment), stack.cloud.Env()+"\x00") {
			pids = append(pids, pid)
		}
	}
	return pids
}

// killLeaked ends what a run that broke no-leak has left in the Stacks' pods.
func (s *soak) killLeaked() {
	for _, stack := range s.ledger.stacks {
		for _, pid := range processesOf(stack) {
			_ = syscall.Kill(pid, syscall.SIGKILL) // fails only if it has ended
		}
	}
}
