// Package report defines the request and the report that cross the boundary of
// a workspace pod. It uses the standard library only.
package report

// Version is the version of both formats.
const Version = 1

// Mode is the kind of preview that a request asks for. None changes anything.
type Mode string

// The modes.
const (
	// ModeRefresh is `pulumi refresh --preview-only`.
	ModeRefresh Mode = "refresh"
	// ModePlan is a preview of `pulumi up`.
	ModePlan Mode = "plan"
)

// Request asks for one run of Pulumi. It is the first line of the runner's
// standard input; the runner stops when that input closes.
type Request struct {
	Version int  `json:"version"`
	Mode    Mode `json:"mode"`
	// Stack is Pulumi's name for the stack.
	Stack          string `json:"stack"`
	TimeoutSeconds int    `json:"timeoutSeconds"`
	Parallel       int    `json:"parallel,omitempty"`
	// Targets limits the run. Empty means the whole stack.
	Targets          []string `json:"targets,omitempty"`
	TargetDependents bool     `json:"targetDependents,omitempty"`
	RunProgram       bool     `json:"runProgram,omitempty"`
	// Refresh makes a plan start from the live resources instead of the state.
	Refresh bool `json:"refresh,omitempty"`
	// HideValues keeps every value in the pod.
	HideValues bool `json:"hideValues,omitempty"`
}
