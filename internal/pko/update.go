package pko

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
)

// UpdateType is the Pulumi command that an Update runs.
type UpdateType string

// The types that Plumbline uses.
const (
	UpdateUp      UpdateType = "up"
	UpdateRefresh UpdateType = "refresh"
)

// Update has the fields of PKO's Update that Plumbline uses.
//
// +kubebuilder:object:root=true
type Update struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   UpdateSpec   `json:"spec"`
	Status UpdateStatus `json:"status,omitzero"`
}

// UpdateList is a list of Updates.
//
// +kubebuilder:object:root=true
type UpdateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Update `json:"items"`
}

// UpdateSpec is what Plumbline sets of an Update's spec.
type UpdateSpec struct {
	WorkspaceName string     `json:"workspaceName,omitempty"`
	StackName     string     `json:"stackName,omitempty"`
	Type          UpdateType `json:"type,omitempty"`
	Target        []string   `json:"target,omitempty"`
	Refresh       bool       `json:"refresh,omitempty"`
	RunProgram    bool       `json:"runProgram,omitempty"`
	Message       string     `json:"message,omitempty"`
	Parallel      int32      `json:"parallel,omitempty"`
	// ContinueOnError keeps one target that fails from stopping the others.
	ContinueOnError bool `json:"continueOnError,omitempty"`
}

// UpdateStatus is what Plumbline reads of an Update's status. The message is
// left out: it quotes Pulumi's output, which nothing has masked.
type UpdateStatus struct {
	Conditions []UpdateCondition `json:"conditions,omitempty"`
}

// UpdateCondition is a condition without its message.
type UpdateCondition struct {
	Type   string                 `json:"type"`
	Status metav1.ConditionStatus `json:"status"`
	Reason string                 `json:"reason,omitempty"`
}

// Progress is how far an Update has come.
type Progress int

// The stages of an Update. An aborted one may have done any part of its work.
const (
	Waiting Progress = iota
	Progressing
	Succeeded
	Failed
	Aborted
)

// Progress reads the conditions. A failed Update can have Failed=False, so
// only the reason UpdateSucceeded is success.
func (u *Update) Progress() Progress {
	failed := u.condition("Failed")
	switch {
	case u.condition("Complete").Status != metav1.ConditionTrue:
		if u.condition("Progressing").Status == metav1.ConditionTrue {
			return Progressing
		}
		return Waiting
	case failed.Status == metav1.ConditionFalse && failed.Reason == "UpdateSucceeded":
		return Succeeded
	case failed.Reason == "Aborted", failed.Reason == "Canceled":
		return Aborted
	default:
		return Failed
	}
}

// IsOf reports whether a check made the Update. One that an earlier release made has only its owner to say so.
func (u *Update) IsOf(check *v1alpha1.DriftCheck) bool {
	return u.Labels[v1alpha1.LabelCheckUID] == string(check.UID) || metav1.IsControlledBy(u, check)
}

// InFlight reports whether the Update is running or may yet run.
func (u *Update) InFlight() bool { return u.Progress() <= Progressing }

func (u *Update) condition(kind string) UpdateCondition {
	for _, c := range u.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return UpdateCondition{}
}
