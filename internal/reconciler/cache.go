package reconciler

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/internal/pko"
)

// CacheOptions cache only what the reconcilers read, in the given namespaces or in all.
func CacheOptions(namespaces []string) cache.Options {
	options := cache.Options{
		DefaultTransform: slim,
		ByObject: map[client.Object]cache.ByObject{
			&corev1.Pod{}: {Label: labels.SelectorFromSet(labels.Set{pko.LabelComponent: pko.ComponentWorkspace})},
		},
	}
	if len(namespaces) > 0 {
		options.DefaultNamespaces = map[string]cache.Config{}
		for _, namespace := range namespaces {
			options.DefaultNamespaces[namespace] = cache.Config{}
		}
	}
	return options
}

// slim drops what is never read. A pod's spec, or a manifest that kubectl has saved, can also hold credentials.
func slim(item any) (any, error) {
	obj, ok := item.(metav1.Object)
	if !ok {
		return item, nil
	}
	obj.SetManagedFields(nil)
	switch obj := obj.(type) {
	case *pko.Stack:
		delete(obj.Annotations, corev1.LastAppliedConfigAnnotation)
	case *corev1.Pod:
		status := pko.ContainerStatus(obj)
		obj.Spec = corev1.PodSpec{}
		obj.Status = corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{
			{Name: status.Name, State: status.State, LastTerminationState: status.LastTerminationState, RestartCount: status.RestartCount},
		}}
	}
	return item, nil
}
