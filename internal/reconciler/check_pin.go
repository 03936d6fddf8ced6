package reconciler

import (
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/pko"
)

// RunInputs records the versions of the Stack, pod and policy. Any change discards the run.
type RunInputs struct {
	check   types.UID
	version string
	phase   v1alpha1.Phase
	stack   string
	podUID  types.UID
	pod     string
	rules   string
	// sequence is that of the standing that the run builds on.
	sequence int64
}

func (f *checkFacts) runInputs() RunInputs {
	pinned := RunInputs{check: f.check.UID, version: f.check.ResourceVersion, phase: f.check.Status.Phase, stack: f.stack.Deployment() + f.stack.LastRun()}
	pinned.sequence = f.view.Standing().Sequence
	if f.pod != nil {
		pinned.podUID, pinned.pod = f.pod.UID, pko.PodIdentity(f.pod)
	}
	// A fix must follow the rules as they are when it is recorded.
	if f.policy != nil && f.check.Spec.Action != v1alpha1.ActionDetect {
		pinned.rules = fmt.Sprintf("%s/%d", f.policy.UID, f.policy.Generation)
	}
	return pinned
}

// movedSince says why a run's result cannot be trusted, or is nil.
func (f *checkFacts) movedSince(then RunInputs) *Blocker {
	now := f.runInputs()
	switch {
	case now.pod != then.pod:
		return temporary(v1alpha1.ReasonWorkspaceNotReady, "The workspace pod changed while the check ran")
	case now.stack != then.stack:
		return temporary(v1alpha1.ReasonStackNotReady, "The Stack was deployed while the check ran")
	case now.sequence != then.sequence:
		return temporary(v1alpha1.ReasonStackNotReady, "The Stack's other checks changed while this one ran")
	case now.rules != then.rules:
		return temporary(v1alpha1.ReasonStackNotReady, "The policy changed while the check ran")
	}
	return f.gate()
}

// ranOutOfMemory spots a run that took its container down with it. Running again would do the same.
func (f *checkFacts) ranOutOfMemory(then RunInputs) bool {
	if f.pod == nil || f.pod.UID != then.podUID {
		return false
	}
	container := pko.ContainerStatus(f.pod)
	ended := container.State.Terminated
	if ended == nil && pko.PodIdentity(f.pod) != then.pod {
		ended = container.LastTerminationState.Terminated
	}
	return ended != nil && ended.Reason == "OOMKilled"
}
