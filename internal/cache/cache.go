// Package cache says what the manager caches, and in what form. Ended checks and
// pods are most of a fleet's objects, so it keeps only the fields of them that are read.
package cache

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/internal/pko"
)

// Options cache only what the reconcilers read, in the given namespaces or in all.
func Options(namespaces []string) cache.Options {
	options := cache.Options{
		DefaultTransform: transform,
		NewInformer:      newInformer,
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

func transform(item any) (any, error) {
	if obj, ok := item.(runtime.Object); ok {
		return slim(obj), nil
	}
	return item, nil
}
