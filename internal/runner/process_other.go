//go:build !linux

package runner

import "os/exec"

// runInSession has no session to sweep here, and leaves it to Pulumi to end its plugins.
func runInSession(cmd *exec.Cmd) (killed bool, err error) { return false, cmd.Run() }
