package operator

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

var (
	stackGroup = schema.GroupVersion{Group: "pulumi.com", Version: "v1"}
	autoGroup  = schema.GroupVersion{Group: "auto.pulumi.com", Version: "v1alpha1"}
)

// List is a list of any of PKO's kinds.
type List[T any] struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []T `json:"items"`
}

// AddToScheme registers PKO's four kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	for kind, types := range map[schema.GroupVersionKind][2]runtime.Object{
		stackGroup.WithKind("Program"):  {&Program{}, &List[Program]{}},
		stackGroup.WithKind("Stack"):    {&Stack{}, &List[Stack]{}},
		autoGroup.WithKind("Workspace"): {&Workspace{}, &List[Workspace]{}},
		autoGroup.WithKind("Update"):    {&Update{}, &List[Update]{}},
	} {
		scheme.AddKnownTypeWithName(kind, types[0])
		scheme.AddKnownTypeWithName(kind.GroupVersion().WithKind(kind.Kind+"List"), types[1])
	}
	metav1.AddToGroupVersion(scheme, stackGroup)
	metav1.AddToGroupVersion(scheme, autoGroup)
	return nil
}

// DeepCopyObject implements runtime.Object.
func (l *List[T]) DeepCopyObject() runtime.Object { return clone(l) }

// DeepCopyObject implements runtime.Object.
func (p *Program) DeepCopyObject() runtime.Object { return clone(p) }

// DeepCopyObject implements runtime.Object.
func (s *Stack) DeepCopyObject() runtime.Object { return clone(s) }

// DeepCopyObject implements runtime.Object.
func (w *Workspace) DeepCopyObject() runtime.Object { return clone(w) }

// DeepCopyObject implements runtime.Object.
func (u *Update) DeepCopyObject() runtime.Object { return clone(u) }

// clone is slower than generated code, which a stand-in can afford.
func clone[T any](original *T) *T {
	encoded, err := json.Marshal(original)
	utilruntime.Must(err)
	var duplicate T
	utilruntime.Must(json.Unmarshal(encoded, &duplicate))
	return &duplicate
}
