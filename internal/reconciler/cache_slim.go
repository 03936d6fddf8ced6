package reconciler

import (
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/pko"
)

// slim drops what is never read, and has objects share what they repeat.
// A pod's spec, or a manifest that kubectl has saved, can also hold credentials.
func slim(item any) {
	obj, ok := item.(metav1.Object)
	if !ok {
		return
	}
	obj.SetManagedFields(nil)
	obj.SetNamespace(intern(obj.GetNamespace()))
	switch obj := obj.(type) {
	case *v1alpha1.DriftCheck:
		// Any other is still to be written back whole.
		if !isOpen(obj) {
			slimEndedCheck(obj)
		}
	case *pko.Stack:
		slimStack(obj)
	case *pko.Update:
		obj.Labels, obj.Annotations = nil, nil
		for i := range obj.Status.Conditions {
			c := &obj.Status.Conditions[i]
			c.Type, c.Status, c.Reason = intern(c.Type), intern(c.Status), intern(c.Reason)
		}
	case *corev1.Pod:
		slimPod(obj)
	}
}

var endedConditions = []metav1.Condition{{Type: v1alpha1.ConditionComplete, Status: metav1.ConditionTrue}}

// slimEndedCheck keeps what standings, slots and pruning go by. Most of a fleet's memory is these.
func slimEndedCheck(check *v1alpha1.DriftCheck) {
	check.TypeMeta = metav1.TypeMeta{APIVersion: intern(check.APIVersion), Kind: intern(check.Kind)}
	check.Labels, check.Annotations = nil, nil
	if refs := check.OwnerReferences; len(refs) == 1 {
		owner := metav1.OwnerReference{Kind: refs[0].Kind, Name: refs[0].Name, UID: refs[0].UID}
		check.OwnerReferences = sharedOwners.share(owner, []metav1.OwnerReference{owner})
	}
	spec := &check.Spec
	spec.StackRef.Name, spec.Action = intern(spec.StackRef.Name), intern(spec.Action)
	if spec.Scheduled != nil {
		spec.Scheduled = sharedSlots.share(*spec.Scheduled, spec.Scheduled)
	}

	was := check.Status
	check.Status = v1alpha1.DriftCheckStatus{
		Conditions: endedConditions, Phase: intern(was.Phase), Result: intern(was.Result), Severity: intern(was.Severity),
		PolicyName: intern(was.PolicyName), Permalink: was.Permalink, StartTime: internTime(was.StartTime), CompletionTime: internTime(was.CompletionTime),
		Remediation: was.Remediation, Standing: was.Standing,
	}
	if known := was.Standing; known != nil {
		known.Result, known.Reason, known.Cause, known.Deployment = intern(known.Result), intern(known.Reason), intern(known.Cause), intern(known.Deployment)
		known.CleanSince, known.LastReadTime = internTime(known.CleanSince), internTime(known.LastReadTime)
	}
	if fix := was.Remediation; fix != nil {
		fix.Plan, fix.ProgramEdits = nil, nil
	}
}

func slimStack(stack *pko.Stack) {
	delete(stack.Annotations, corev1.LastAppliedConfigAnnotation)
	for i := range stack.Status.Conditions {
		if condition := &stack.Status.Conditions[i]; condition.Type != v1alpha1.ConditionDriftDetected {
			condition.Message = ""
		}
	}
}

func slimPod(pod *corev1.Pod) {
	initialized, status := pod.Annotations[pko.AnnotationInitialized], pko.ContainerStatus(pod)
	pod.Labels = nil
	pod.Annotations = sharedAnnotations.share(initialized, map[string]string{pko.AnnotationInitialized: initialized})
	pod.Spec = corev1.PodSpec{}
	pod.Status = corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{
		{Name: status.Name, State: status.State, LastTerminationState: status.LastTerminationState, RestartCount: status.RestartCount},
	}}
}

var (
	sharedStrings     sharer[string, string]
	sharedOwners      sharer[metav1.OwnerReference, []metav1.OwnerReference]
	sharedSlots       sharer[v1alpha1.Scheduled, *v1alpha1.Scheduled]
	sharedTimes       sharer[metav1.Time, *metav1.Time]
	sharedAnnotations sharer[string, map[string]string]
)

func intern[S ~string](s S) S { return S(sharedStrings.share(string(s), string(s))) }

func internTime(t *metav1.Time) *metav1.Time {
	if t == nil {
		return nil
	}
	return sharedTimes.share(*t, t)
}

// mostShared bounds a sharer. Forgetting costs only one more copy of each value.
const mostShared = 1 << 14

// sharer hands out one value for each key. Nobody may change a value that it has seen.
type sharer[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]V
}

func (s *sharer[K, V]) share(key K, value V) V {
	s.mu.Lock()
	defer s.mu.Unlock()
	if first, found := s.values[key]; found {
		return first
	}
	if s.values == nil || len(s.values) == mostShared {
		s.values = map[K]V{}
	}
	s.values[key] = value
	return value
}
