package fleet

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/text"
)

// Exception is a DriftException that is in force on some of a Stack's drift. One for the whole Stack is a Freeze.
type Exception struct {
	Name   string          `json:"name"`
	Effect v1alpha1.Effect `json:"effect"`
	// Covers is its match, in words.
	Covers string      `json:"covers"`
	Until  metav1.Time `json:"until"`
	Reason string      `json:"reason"`
	By     string      `json:"by,omitempty"`
}

// Verb says what the exception does to what it covers.
func (e Exception) Verb() string {
	if e.Effect == v1alpha1.EffectAccept {
		return "accepted"
	}
	return "on hold"
}

// Split sorts the exceptions in force into those that hold the whole Stack, and the others.
func Split(inForce []v1alpha1.DriftException) (freezes []Freeze, exceptions []Exception) {
	for _, e := range inForce {
		switch match := e.Spec.Match; {
		case e.HoldsStack():
			freezes = append(freezes, Freeze{On: OnStack, Until: new(e.Spec.Until), Reason: e.Spec.Reason, Exception: e.Name})
		case match != nil:
			covers := text.Words(match.Type, match.Name, match.Object, strings.Join(match.Paths, ", "))
			exceptions = append(exceptions, Exception{
				Name: e.Name, Effect: e.Spec.Effect, Covers: cmp.Or(covers, "some values"),
				Until: e.Spec.Until, Reason: e.Spec.Reason, By: e.Annotations[v1alpha1.AnnotationRequestedBy],
			})
		}
	}
	return freezes, exceptions
}
