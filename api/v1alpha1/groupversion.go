// Package v1alpha1 holds Plumbline's kinds, DriftPolicy and DriftCheck, with
// their reasons, labels and annotations.
//
// +kubebuilder:object:generate=true
// +groupName=drift.plumbline.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The kinds of this API.
const (
	DriftPolicyKind = "DriftPolicy"
	DriftCheckKind  = "DriftCheck"
)

// GroupVersion names this API.
var GroupVersion = schema.GroupVersion{Group: "drift.plumbline.dev", Version: "v1alpha1"}

// AddToScheme registers the kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &DriftPolicy{}, &DriftPolicyList{}, &DriftCheck{}, &DriftCheckList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
