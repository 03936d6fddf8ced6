// Package governance reads the policies that count in a namespace: its own, and the cluster's.
package governance

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/policy"
)

// Policies may share memory with a cache, and must not be changed.
func Policies(ctx context.Context, reader client.Reader, name string) ([]v1alpha1.DriftPolicy, error) {
	var own v1alpha1.DriftPolicyList
	if err := reader.List(ctx, &own, client.InNamespace(name), client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	var clusters v1alpha1.ClusterDriftPolicyList
	if err := reader.List(ctx, &clusters, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	var namespace corev1.Namespace
	if len(clusters.Items) > 0 {
		if err := reader.Get(ctx, client.ObjectKey{Name: name}, &namespace); err != nil {
			return nil, fmt.Errorf("reading the Namespace: %w", err)
		}
	}
	return policy.InEffect(&namespace, own.Items, clusters.Items), nil
}
