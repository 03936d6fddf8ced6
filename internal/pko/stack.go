package pko

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/text"
)

// AnnotationReconcileRequest makes PKO run a whole-Stack up when its value changes.
const AnnotationReconcileRequest = "pulumi.com/reconciliation-request"

// Stack has the fields of PKO's Stack that Plumbline reads.
//
// +kubebuilder:object:root=true
type Stack struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   StackSpec   `json:"spec"`
	Status StackStatus `json:"status,omitzero"`
}

// StackList is a list of Stacks.
//
// +kubebuilder:object:root=true
type StackList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Stack `json:"items"`
}

// StackSpec is what Plumbline reads of a Stack's spec.
type StackSpec struct {
	// Stack is Pulumi's name for the stack.
	Stack                       string   `json:"stack"`
	Targets                     []string `json:"targets,omitempty"`
	TargetDependents            bool     `json:"targetDependents,omitempty"`
	RunProgram                  bool     `json:"runProgram,omitempty"`
	Refresh                     bool     `json:"refresh,omitempty"`
	Preview                     bool     `json:"preview,omitempty"`
	ContinueResyncOnCommitMatch bool     `json:"continueResyncOnCommitMatch,omitempty"`
	WorkspaceReclaimPolicy      string   `json:"workspaceReclaimPolicy,omitempty"`

	ProgramRef ProgramRef `json:"programRef,omitzero"`

	Backend           string         `json:"backend,omitempty"`
	DestroyOnFinalize bool           `json:"destroyOnFinalize,omitempty"`
	Prerequisites     []Prerequisite `json:"prerequisites,omitempty"`

	WorkspaceTemplate *WorkspaceTemplate `json:"workspaceTemplate,omitempty"`
	UpdateTemplate    *UpdateTemplate    `json:"updateTemplate,omitempty"`
}

// ProgramRef names a Program in the same namespace.
type ProgramRef struct {
	Name string `json:"name"`
}

// Prerequisite is a Stack in the same namespace.
type Prerequisite struct {
	Name string `json:"name"`
}

// Finalizer is PKO's. It destroys a deleted Stack's resources before the Stack is removed.
const Finalizer = "finalizer.stack.pulumi.com"

// TemplateChangesDestroy reports whether the updateTemplate would keep PKO from destroying the Stack as usual.
// Any type does, since the template is merged over a destroy too.
func (s *Stack) TemplateChangesDestroy() bool {
	_, conflicts := s.TemplateConflict()
	return conflicts || s.Spec.overrides().Type != ""
}

// DestroyStalled reports whether PKO has given up on a Stack since it was deleted.
func (s *Stack) DestroyStalled() bool {
	isBeingDeleted := !s.DeletionTimestamp.IsZero()
	return isBeingDeleted && s.Status.ObservedGeneration == s.Generation && s.hasStalledCondition()
}

// WorkspaceTemplate is what Plumbline reads of one, other than to make a Workspace of its own.
type WorkspaceTemplate struct {
	Metadata TemplateMeta `json:"metadata,omitzero"`
}

// TemplateMeta can rename what a template is for.
type TemplateMeta struct {
	Name string `json:"name,omitempty"`
}

// UpdateTemplate is merged over each Update that PKO makes.
type UpdateTemplate struct {
	Spec UpdateOverrides `json:"spec,omitzero"`
}

// UpdateOverrides are the fields of an UpdateTemplate that bear on a check or a fix.
type UpdateOverrides struct {
	Type             UpdateType `json:"type,omitempty"`
	StackName        string     `json:"stackName,omitempty"`
	WorkspaceName    string     `json:"workspaceName,omitempty"`
	Target           []string   `json:"target,omitempty"`
	Replace          []string   `json:"replace,omitempty"`
	TargetDependents *bool      `json:"targetDependents,omitempty"`
	Refresh          *bool      `json:"refresh,omitempty"`
	Parallel         int32      `json:"parallel,omitempty"`
}

func (s *StackSpec) overrides() UpdateOverrides {
	return cmp.Or(s.UpdateTemplate, &UpdateTemplate{}).Spec
}

// AsDeployed is the spec with its updateTemplate's stack, targets and refresh.
func (s *StackSpec) AsDeployed() StackSpec {
	spec := *s
	template := s.overrides()
	spec.Stack = cmp.Or(template.StackName, s.Stack)
	spec.TargetDependents = *cmp.Or(template.TargetDependents, &s.TargetDependents)
	spec.Refresh = *cmp.Or(template.Refresh, &s.Refresh)
	if len(template.Target) > 0 {
		spec.Targets = template.Target
	}
	return spec
}

// AlwaysReplaces lists the URNs, with wildcards, that the updateTemplate has each deployment replace.
func (s *StackSpec) AlwaysReplaces() []string { return s.overrides().Replace }

// DeploysElsewhere reports whether the updateTemplate sends PKO's Updates to another Workspace than the Stack's.
func (s *Stack) DeploysElsewhere() bool {
	return cmp.Or(s.Spec.overrides().WorkspaceName, s.WorkspaceName()) != s.WorkspaceName()
}

// WorkspaceName is that of the Workspace that PKO makes for the Stack.
func (s *Stack) WorkspaceName() string {
	template := cmp.Or(s.Spec.WorkspaceTemplate, &WorkspaceTemplate{})
	return cmp.Or(template.Metadata.Name, s.Name)
}

// TemplateConflict says what in the updateTemplate makes PKO's Updates unlike a fix, if anything does.
func (s *Stack) TemplateConflict() (what string, conflicts bool) {
	switch template := s.Spec.overrides(); {
	case cmp.Or(template.Type, UpdateUp) != UpdateUp:
		return "the type " + string(template.Type), true
	case cmp.Or(template.StackName, s.Spec.Stack) != s.Spec.Stack:
		return "another stackName", true
	case s.DeploysElsewhere():
		return "another workspaceName", true
	}
	return "", false
}

// StackStatus is what Plumbline reads of a Stack's status.
type StackStatus struct {
	ObservedGeneration       int64              `json:"observedGeneration,omitempty"`
	ObservedReconcileRequest string             `json:"observedReconcileRequest,omitempty"`
	Conditions               []metav1.Condition `json:"conditions,omitempty"`
	CurrentUpdate            *CurrentUpdate     `json:"currentUpdate,omitempty"`
	LastUpdate               *LastUpdate        `json:"lastUpdate,omitempty"`
}

// CurrentUpdate is the deployment in flight.
type CurrentUpdate struct {
	Name   string `json:"name,omitempty"`
	Commit string `json:"commit,omitempty"`
}

// LastUpdate is the deployment that ended last.
type LastUpdate struct {
	Name                 string      `json:"name,omitempty"`
	Generation           int64       `json:"generation,omitempty"`
	ReconcileRequest     string      `json:"reconcileRequest,omitempty"`
	Type                 string      `json:"type,omitempty"`
	State                string      `json:"state,omitempty"`
	LastAttemptedCommit  string      `json:"lastAttemptedCommit,omitempty"`
	LastSuccessfulCommit string      `json:"lastSuccessfulCommit,omitempty"`
	LastResyncTime       metav1.Time `json:"lastResyncTime,omitzero"`
}

// readiness is whether a Stack can be checked or fixed now.
type readiness int

const (
	ready readiness = iota
	beingDeleted
	deploying
	notReconciled
	conditionNotTrue
)

func (s *Stack) readiness() readiness {
	condition := s.readyCondition()
	switch {
	case !s.DeletionTimestamp.IsZero():
		return beingDeleted
	case s.Status.CurrentUpdate != nil:
		return deploying
	case condition == nil, s.Status.ObservedGeneration != s.Generation, !s.hasSeenReconcileRequest():
		return notReconciled
	case condition.Status != metav1.ConditionTrue && !s.onlyLacksSource():
		return conditionNotTrue
	}
	return ready
}

// IsReady reports whether PKO has reconciled the Stack's current spec, so that it can be checked or fixed now.
func (s *Stack) IsReady() bool { return s.readiness() == ready }

// NotReady says why IsReady is false. It is empty if that is true.
func (s *Stack) NotReady() string {
	switch s.readiness() {
	case beingDeleted:
		return "it is being deleted"
	case deploying:
		return "PKO is deploying it"
	case notReconciled:
		return "PKO has not acted on its latest change"
	case conditionNotTrue:
		// PKO's message can quote Pulumi's output, so only the reason is repeated.
		condition := s.readyCondition()
		return fmt.Sprintf("its Ready condition is %s (%s)", condition.Status, condition.Reason)
	default:
		return ""
	}
}

func (s *Stack) readyCondition() *metav1.Condition {
	return meta.FindStatusCondition(s.Status.Conditions, "Ready")
}

func (s *Stack) hasStalledCondition() bool {
	return meta.IsStatusConditionTrue(s.Status.Conditions, "Stalled")
}

func (s *Stack) hasSeenReconcileRequest() bool {
	return s.Status.ObservedReconcileRequest == s.Annotations[AnnotationReconcileRequest]
}

// isSettled reports whether PKO's last run succeeded, and was for the Stack as it is now.
func (s *Stack) isSettled() bool {
	last := s.Status.LastUpdate
	if last == nil || !s.DeletionTimestamp.IsZero() {
		return false
	}
	isCurrent := last.Generation == s.Generation && last.ReconcileRequest == s.Annotations[AnnotationReconcileRequest]
	return isCurrent && last.State == "succeeded"
}

// onlyLacksSource is true of a deployed Stack whose source cannot be reached. Its pod still has what was deployed.
func (s *Stack) onlyLacksSource() bool {
	stalled := meta.FindStatusCondition(s.Status.Conditions, "Stalled")
	return stalled != nil && stalled.Status == metav1.ConditionTrue && stalled.Reason == "SourceUnavailable" && s.isSettled()
}

// IsResyncing reports whether PKO is at work only because the Stack's timer has run out.
// Until it starts an Update, a new revision looks the same.
func (s *Stack) IsResyncing() bool {
	if !s.Spec.ContinueResyncOnCommitMatch || !s.isSettled() {
		return false
	}
	isAtWork := !s.IsReady() && !s.hasStalledCondition()
	current := s.Status.CurrentUpdate
	isSameRevision := current == nil || current.Commit == s.Revision()
	return isAtWork && isSameRevision
}

// NeverDeployed is true until a run of PKO has succeeded.
func (s *Stack) NeverDeployed() bool {
	if s.Revision() != "" || s.Status.CurrentUpdate != nil {
		return false
	}
	last := s.Status.LastUpdate
	if last == nil {
		return true
	}
	// A local source has no revision, so a run that failed may have followed one that succeeded.
	hasRevisions := last.LastAttemptedCommit != ""
	return hasRevisions && last.State != "succeeded"
}

// Stalled reports whether PKO has given up on a deployment that failed.
func (s *Stack) Stalled() bool {
	last := s.Status.LastUpdate
	currentSpecFailed := last != nil && last.State == "failed" && last.Generation == s.Generation
	isIdle := s.Status.CurrentUpdate == nil && s.hasSeenReconcileRequest() && s.DeletionTimestamp.IsZero()
	return s.hasStalledCondition() && currentSpecFailed && isIdle
}

// Revision is the commit that PKO last ran with success, or empty if it never has.
func (s *Stack) Revision() string {
	if s.Status.LastUpdate == nil {
		return ""
	}
	return s.Status.LastUpdate.LastSuccessfulCommit
}

// IsDeployed reports whether the program in the workspace is the one that PKO last deployed with success.
func (s *Stack) IsDeployed() bool {
	last := s.Status.LastUpdate
	if s.Spec.Preview || last == nil {
		return false
	}
	succeeded := last.State == "succeeded" && last.Type == string(UpdateUp)
	isCurrent := last.Generation == s.Generation && last.LastAttemptedCommit == last.LastSuccessfulCommit
	return succeeded && isCurrent
}

// Deployment is a digest of the Stack's UID, generation and revision.
func (s *Stack) Deployment() string {
	return text.Digest(16, string(s.UID), strconv.FormatInt(s.Generation, 10), s.Revision())
}

// LastRun differs after every run of PKO, even one of the same revision.
func (s *Stack) LastRun() string {
	if s.Status.LastUpdate == nil {
		return ""
	}
	return fmt.Sprintf("%s/%d", s.Status.LastUpdate.Name, s.Status.LastUpdate.LastResyncTime.Unix())
}

// RevertsDrift reports whether PKO undoes, at every resync, the drift that Pulumi sees.
func (s *Stack) RevertsDrift() bool {
	refreshes := s.Spec.AsDeployed().Refresh || s.Annotations[v1alpha1.AnnotationAlwaysRefreshes] == "true"
	runsUp := !s.Spec.Preview && cmp.Or(s.Spec.overrides().Type, UpdateUp) == UpdateUp
	return s.Spec.ContinueResyncOnCommitMatch && refreshes && runsUp
}

// OwnerReference has an object garbage collected when the Stack is deleted.
func (s *Stack) OwnerReference() metav1.OwnerReference {
	return metav1.OwnerReference{
		APIVersion: StackKind.GroupVersion().String(), Kind: StackKind.Kind, Name: s.Name, UID: s.UID,
	}
}

// Owns reports whether the Stack is among an object's owners.
func (s *Stack) Owns(obj metav1.Object) bool {
	return slices.ContainsFunc(obj.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == s.UID })
}

// IsCheckedBy reports whether a check is of this Stack, and not of an earlier one with its name.
func (s *Stack) IsCheckedBy(check *v1alpha1.DriftCheck) bool {
	owner := slices.IndexFunc(check.OwnerReferences, func(owner metav1.OwnerReference) bool {
		return owner.Kind == StackKind.Kind && owner.Name == s.Name
	})
	switch {
	case check.Namespace != s.Namespace, check.Spec.StackRef.Name != s.Name:
		return false
	case check.Status.StackUID != "":
		return check.Status.StackUID == s.UID
	case owner >= 0:
		return check.OwnerReferences[owner].UID == s.UID
	}
	// An orphan that an earlier release stored has only its age to go by.
	return check.Status.Standing == nil || !check.CreationTimestamp.Before(&s.CreationTimestamp)
}
