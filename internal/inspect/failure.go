package inspect

import "plumbline.dev/plumbline/api/v1alpha1"

// Failure is a Runner's error that running again would not cure. Any other error means that the run was lost.
type Failure struct{ Reason, Message string }

func (f *Failure) Error() string { return f.Message }

// ErrOutOfMemory is the failure of a run that the kernel killed.
var ErrOutOfMemory = &Failure{
	Reason: v1alpha1.ReasonOutOfMemory,
	Message: "the check was killed, most likely for lack of memory: " +
		"raise the memory in the Stack's workspaceTemplate, or lower the policy's parallel",
}
