package pko

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// How PKO marks a workspace's pod.
const (
	LabelComponent        = "auto.pulumi.com/component"
	ComponentWorkspace    = "workspace"
	AnnotationInitialized = "auto.pulumi.com/initialized"
	// Container is the name of the container with the program, its plugins and its credentials.
	Container = "pulumi"

	podSuffix = "-workspace-0"
)

// PodName is the name of a Stack's workspace pod.
func PodName(stack string) string { return stack + podSuffix }

// StackOfPod is the name of the Stack that a workspace pod belongs to.
func StackOfPod(pod string) string { return strings.TrimSuffix(pod, podSuffix) }

// PodNotReady says why a workspace pod cannot be used yet. It is empty when it can.
func PodNotReady(pod *corev1.Pod) string {
	switch {
	case !pod.DeletionTimestamp.IsZero():
		return "is shutting down"
	case ContainerStatus(pod).State.Running == nil:
		return "is not running"
	case pod.Annotations[AnnotationInitialized] != "true":
		return "has not been initialized by PKO"
	}
	return ""
}

// PodIdentity differs once the pod has been replaced or its container restarted.
func PodIdentity(pod *corev1.Pod) string {
	return fmt.Sprintf("%s/%d", pod.UID, ContainerStatus(pod).RestartCount)
}

// ContainerStatus is the status of Container, or the zero value before it has one.
func ContainerStatus(pod *corev1.Pod) corev1.ContainerStatus {
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == Container {
			return status
		}
	}
	return corev1.ContainerStatus{}
}
