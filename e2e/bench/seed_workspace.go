package main

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/e2e/sandbox/operator"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/text"
)

// addWorkspace adds what PKO leaves beside a deployed Stack: its Workspace, StatefulSet, pod and last Update.
func (s *seeder) addWorkspace(stack *pko.Stack) {
	labels := map[string]string{
		pko.LabelComponent: pko.ComponentWorkspace, "auto.pulumi.com/workspace-name": stack.Name,
	}
	owned := func(name string, owner client.Object, kind schema.GroupVersionKind) metav1.ObjectMeta {
		meta := s.meta(name, labels)
		meta.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, kind)}
		return meta
	}
	spec := corev1.PodSpec{
		NodeName: nodeName, Containers: []corev1.Container{{Name: pko.Container, Image: "pulumi/pulumi"}},
	}
	for i := range 10 {
		spec.Containers[0].Env = append(spec.Containers[0].Env, corev1.EnvVar{
			Name: fmt.Sprint("SETTING_", i), Value: stack.Revision(),
		})
	}

	workspace := &operator.Workspace{ObjectMeta: owned(stack.Name, stack, pko.StackKind)}
	s.add("auto.pulumi.com/workspaces", pko.WorkspaceKind, workspace)

	setKind := appsv1.SchemeGroupVersion.WithKind("StatefulSet")
	set := &appsv1.StatefulSet{ObjectMeta: owned(stack.Name+"-workspace", workspace, pko.WorkspaceKind),
		Spec: appsv1.StatefulSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: spec},
		}}
	s.add("statefulsets", setKind, set)

	pod := &corev1.Pod{ObjectMeta: owned(pko.PodName(stack.Name), set, setKind), Spec: spec, Status: corev1.PodStatus{
		Phase: corev1.PodRunning,
		ContainerStatuses: []corev1.ContainerStatus{{
			Name: pko.Container, Ready: true, ContainerID: "containerd://" + text.Digest(64, stack.Name),
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: stack.CreationTimestamp}},
		}},
	}}
	pod.Annotations = map[string]string{pko.AnnotationInitialized: "true"}
	s.add("pods", corev1.SchemeGroupVersion.WithKind("Pod"), pod)

	update := &operator.Update{
		ObjectMeta: owned(stack.Status.LastUpdate.Name, workspace, pko.WorkspaceKind),
		Spec: operator.UpdateSpec{
			WorkspaceName: stack.Name, StackName: stack.Spec.Stack, Type: string(pko.UpdateUp),
		},
		Status: operator.UpdateStatus{ObservedGeneration: 1},
	}
	for kind, status := range map[string]metav1.ConditionStatus{
		"Complete": "True", "Failed": "False", "Progressing": "False",
	} {
		update.Status.Conditions = append(update.Status.Conditions,
			metav1.Condition{
				Type: kind, Status: status, Reason: "UpdateSucceeded", LastTransitionTime: stack.CreationTimestamp,
			})
	}
	s.add("auto.pulumi.com/updates", pko.UpdateKind, update)
}
