// Package fleet joins Stacks, policies and checks into one row per Stack, for
// the terminal and the page. It is pure.
package fleet

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/policy"
	"plumbline.dev/plumbline/internal/stackdrift"
)

// A manager that runs has moved a policy's next slot on well within this.
const overdueAfter = 5 * time.Minute

// State is a Stack in one word: a check's Result, or one of the two below.
type State string

// The states, worst first.
const (
	Drifted    = State(v1alpha1.ResultDrifted)
	Failed     = State(v1alpha1.ResultFailed)
	Incomplete = State(v1alpha1.ResultIncomplete)
	Skipped    = State(v1alpha1.ResultSkipped)
	// NotChecked is watched, and waits for its first check.
	NotChecked State = "NotChecked"
	// Unwatched has no policy and no known drift.
	Unwatched State = "Unwatched"
	InSync          = State(v1alpha1.ResultInSync)
)

var worstFirst = []State{Drifted, Failed, Incomplete, Skipped, NotChecked, Unwatched, InSync}

// Stack is what a person wants to know of one Stack. It is also the data of "plumbline status".
type Stack struct {
	Namespace string            `json:"namespace"`
	Name      string            `json:"name"`
	State     State             `json:"state"`
	Severity  v1alpha1.Severity `json:"severity,omitempty"`
	// Result is the State, but for what a check by hand saw of an unwatched Stack.
	Result  v1alpha1.Result `json:"result,omitempty"`
	Reason  string          `json:"reason,omitempty"`
	Message string          `json:"message"`
	// Stale says that the drift is from an earlier check, since the last one read nothing.
	Stale bool `json:"stale,omitempty"`
	// Since is when the Stack was first seen drifted, or in sync.
	Since         *metav1.Time `json:"since,omitempty"`
	LastCheckName string       `json:"lastCheckName,omitempty"`
	LastCheckTime *metav1.Time `json:"lastCheckTime,omitempty"`
	// DriftCheckName is the check that lists the known drift.
	DriftCheckName string `json:"driftCheckName,omitempty"`
	// Activity is the phase of a check that is at work.
	Activity v1alpha1.Phase `json:"activity,omitempty"`

	// Policy is empty if the Stack is unwatched.
	Policy        string       `json:"policy,omitempty"`
	NextCheckTime *metav1.Time `json:"nextCheckTime,omitempty"`
	// Paused says why the policy makes no checks: Suspended, Overdue, or the reason that it is not Ready.
	Paused string `json:"paused,omitempty"`

	Freezes  []Freeze  `json:"holds,omitempty"`
	Approval *Approval `json:"approval,omitempty"`
}

// PausedOverdue means that a slot has passed and the manager has not acted on it.
const PausedOverdue = "Overdue"

// Freeze is a hold-until annotation that is in force.
type Freeze struct {
	// On is Stack or Namespace.
	On string `json:"on"`
	// Until is absent if it does not parse, and then the freeze has no end.
	Until  *metav1.Time `json:"until,omitempty"`
	Reason string       `json:"reason,omitempty"`
}

// What a freeze can be on.
const (
	OnStack     = "Stack"
	OnNamespace = "Namespace"
)

// Approval is a plan that waits for a person.
type Approval struct {
	CheckName  string `json:"checkName"`
	PlanDigest string `json:"planDigest"`
}

// Objects are what has been read from a cluster.
type Objects struct {
	Stacks   []pko.Stack
	Policies []v1alpha1.DriftPolicy
	// Checks may be Slim.
	Checks     []*v1alpha1.DriftCheck
	Namespaces []metav1.PartialObjectMetadata
}

// Build gives a row for every Stack, worst first.
func Build(objects Objects, now time.Time) []Stack {
	policies := map[string][]v1alpha1.DriftPolicy{}
	for _, p := range objects.Policies {
		policies[p.Namespace] = append(policies[p.Namespace], p)
	}
	sets := map[string]policy.Set{}
	for namespace, inNamespace := range policies {
		sets[namespace] = policy.NewSet(inNamespace)
	}
	namespaces := map[string]*metav1.PartialObjectMetadata{}
	for i := range objects.Namespaces {
		namespaces[objects.Namespaces[i].Name] = &objects.Namespaces[i]
	}
	checksOf := map[types.NamespacedName][]*v1alpha1.DriftCheck{}
	for _, check := range objects.Checks {
		key := types.NamespacedName{Namespace: check.Namespace, Name: check.Spec.StackRef.Name}
		checksOf[key] = append(checksOf[key], check)
	}

	rows := make([]Stack, len(objects.Stacks))
	var checks []v1alpha1.DriftCheck
	for i := range objects.Stacks {
		stack := &objects.Stacks[i]
		checks = checks[:0]
		for _, check := range checksOf[types.NamespacedName{Namespace: stack.Namespace, Name: stack.Name}] {
			if stack.IsCheckedBy(check) {
				checks = append(checks, *check)
			}
		}
		rows[i] = row(stack, checks, sets[stack.Namespace].Governing(stack), now)
		rows[i].Freezes = FreezesOn(stack, namespaces[stack.Namespace], now)
	}
	slices.SortFunc(rows, func(a, b Stack) int {
		return cmp.Or(
			cmp.Compare(slices.Index(worstFirst, a.State), slices.Index(worstFirst, b.State)),
			cmp.Compare(b.Severity.Rank(), a.Severity.Rank()),
			cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Name, b.Name))
	})
	return rows
}

func row(stack *pko.Stack, checks []v1alpha1.DriftCheck, governing *v1alpha1.DriftPolicy, now time.Time) Stack {
	view := stackdrift.OfStack(stack, checks)
	known, summary := view.Standing(), view.Summary(stack.Name)
	row := Stack{
		Namespace: stack.Namespace, Name: stack.Name,
		State: cmp.Or(State(summary.Result), NotChecked), Result: summary.Result, Severity: summary.Severity,
		Reason: known.Reason, Message: view.Condition().Message,
		LastCheckName: summary.LastCheckName, LastCheckTime: summary.LastCheckTime,
		Activity: activity(checks),
	}
	switch {
	case known.Drift != nil:
		row.Since, row.DriftCheckName = &known.Drift.Since, known.Drift.CheckName
		row.Stale = known.Result != v1alpha1.ResultDrifted
	case governing == nil:
		row.State = Unwatched
	case row.State == InSync:
		row.Since = known.CleanSince
	}
	if governing != nil {
		row.Policy, row.Paused = governing.Name, paused(governing, now)
		if row.Paused == "" {
			row.NextCheckTime = governing.Status.NextScheduleTime
		}
	}
	if waiting := view.Waiting; waiting != nil && waiting.AwaitsApproval() {
		row.Approval = &Approval{CheckName: waiting.Name, PlanDigest: waiting.Status.Remediation.PlanDigest}
	}
	return row
}

func paused(governing *v1alpha1.DriftPolicy, now time.Time) string {
	ready, next := meta.FindStatusCondition(governing.Status.Conditions, v1alpha1.ConditionReady), governing.Status.NextScheduleTime
	switch {
	case governing.Spec.Suspend:
		return v1alpha1.ReasonSuspended
	case ready != nil && ready.Status == metav1.ConditionFalse:
		return ready.Reason
	case next != nil && now.Sub(next.Time) > overdueAfter:
		return PausedOverdue
	}
	return ""
}

func activity(checks []v1alpha1.DriftCheck) v1alpha1.Phase {
	for _, phase := range []v1alpha1.Phase{v1alpha1.PhaseRemediating, v1alpha1.PhaseVerifying, v1alpha1.PhaseRunning} {
		for i := range checks {
			if checks[i].Status.Phase == phase {
				return phase
			}
		}
	}
	return ""
}

// FreezesOn gives the freezes in force on a Stack and on its Namespace. Either may be nil.
func FreezesOn(stack *pko.Stack, namespace *metav1.PartialObjectMetadata, now time.Time) []Freeze {
	var freezes []Freeze
	add := func(on string, object metav1.Object) {
		if found, held := policy.FreezeOn(object, now); held {
			freeze := Freeze{On: on, Reason: found.Reason}
			if !found.Malformed {
				freeze.Until = &metav1.Time{Time: found.Until}
			}
			freezes = append(freezes, freeze)
		}
	}
	add(OnStack, stack)
	add(OnNamespace, namespace)
	return freezes
}

// Slim drops what Build does not read. Findings and plans are most of a check's size.
func Slim(check *v1alpha1.DriftCheck) *v1alpha1.DriftCheck {
	slim := &v1alpha1.DriftCheck{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: check.Namespace, Name: check.Name, ResourceVersion: check.ResourceVersion, OwnerReferences: check.OwnerReferences,
		},
		Spec:   check.Spec,
		Status: v1alpha1.DriftCheckStatus{Phase: check.Status.Phase, Standing: check.Status.Standing.DeepCopy()},
	}
	if slim.Status.Standing != nil {
		slim.Status.Standing.Attempts, slim.Status.Standing.Watched = nil, nil
	}
	if fix := check.Status.Remediation; fix != nil {
		slim.Status.Remediation = &v1alpha1.Remediation{PlanDigest: fix.PlanDigest}
	}
	return slim
}
