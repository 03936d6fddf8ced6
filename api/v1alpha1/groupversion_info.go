// Package v1alpha1 holds Plumbline's kinds, with their reasons, labels and annotations.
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
	DriftPolicyKind        = "DriftPolicy"
	DriftCheckKind         = "DriftCheck"
	StackDriftKind         = "StackDrift"
	DriftExceptionKind     = "DriftException"
	ClusterDriftPolicyKind = "ClusterDriftPolicy"
	DriftLedgerKind        = "DriftLedger"
)

var (
	// GroupVersion names this API.
	GroupVersion = schema.GroupVersion{Group: "drift.plumbline.dev", Version: "v1alpha1"}
	// SchemeGroupVersion is the name that Kubebuilder's scaffolding uses for it.
	SchemeGroupVersion = GroupVersion
	// SchemeBuilder collects the kinds.
	SchemeBuilder = runtime.NewSchemeBuilder(addKinds)
	// AddToScheme registers the kinds.
	AddToScheme = SchemeBuilder.AddToScheme
)

func addKinds(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&DriftPolicy{}, &DriftPolicyList{}, &DriftCheck{}, &DriftCheckList{}, &StackDrift{}, &StackDriftList{},
		&DriftException{}, &DriftExceptionList{}, &ClusterDriftPolicy{}, &ClusterDriftPolicyList{}, &DriftLedger{}, &DriftLedgerList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
