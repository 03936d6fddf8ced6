package reconciler

import (
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/pko"
)

// packed is an object in a fraction of the memory that its own type takes even when empty.
// It never changes, and only the informer's store sees one.
type packed interface {
	runtime.Object
	metav1.ObjectMetaAccessor
	unpack() runtime.Object
}

// identity is what a store needs of any object.
type identity struct {
	namespace, name, resourceVersion string
	uid                              types.UID
}

func identityOf(obj metav1.Object) identity {
	return identity{obj.GetNamespace(), obj.GetName(), obj.GetResourceVersion(), obj.GetUID()}
}

func (i *identity) meta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: i.namespace, Name: i.name, ResourceVersion: i.resourceVersion, UID: i.uid}
}

func (i *identity) GetObjectMeta() metav1.Object   { return new(i.meta()) }
func (*identity) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// packedCheck is what standings, slots and pruning go by. Most of a fleet's objects are these.
type packedCheck struct {
	identity
	common    unique.Handle[checkCommon]
	permalink string
	// These are in Unix time, or 0 if absent.
	slot, started, ended int64
	standing             *v1alpha1.Standing
	remediation          *v1alpha1.Remediation
}

// checkCommon is the same for most of a Stack's checks.
type checkCommon struct {
	stack                   string
	stackUID                types.UID
	action                  v1alpha1.Action
	dryRun, requireApproval bool
	scheduledBy, policy     string
	result                  v1alpha1.Result
	severity                v1alpha1.Severity
}

// canPack is false of a check that is still to be written back whole, and of odd ones.
func canPack(check *v1alpha1.DriftCheck) bool {
	owners := check.OwnerReferences
	ownedByStack := len(owners) == 1 && owners[0].Kind == pko.StackKind.Kind && owners[0].Name == check.Spec.StackRef.Name
	return !isOpen(check) && ownedByStack && check.DeletionTimestamp == nil && check.Status.CompletionTime != nil
}

func packCheck(check *v1alpha1.DriftCheck) packed {
	spec, status := &check.Spec, &check.Status
	common := checkCommon{
		stack: spec.StackRef.Name, stackUID: check.OwnerReferences[0].UID, action: spec.Action, dryRun: spec.DryRun, requireApproval: spec.RequireApproval,
		policy: status.PolicyName, result: status.Result, severity: status.Severity,
	}
	p := &packedCheck{
		identity: identityOf(check), permalink: status.Permalink, ended: status.CompletionTime.Unix(),
		standing: status.Standing, remediation: status.Remediation,
	}
	if spec.Scheduled != nil {
		common.scheduledBy, p.slot = spec.Scheduled.PolicyName, spec.Scheduled.Time.Unix()
	}
	if status.StartTime != nil {
		p.started = status.StartTime.Unix()
	}
	if known := p.standing; known != nil {
		known.Result, known.Reason, known.Cause, known.Deployment = intern(known.Result), intern(known.Reason), intern(known.Cause), intern(known.Deployment)
		known.CleanSince, known.LastReadTime = internTime(known.CleanSince), internTime(known.LastReadTime)
	}
	if fix := p.remediation; fix != nil {
		fix.Plan, fix.ProgramEdits = nil, nil
	}
	p.common = unique.Make(common)
	return p
}

var endedConditions = []metav1.Condition{{Type: v1alpha1.ConditionComplete, Status: metav1.ConditionTrue}}

func (p *packedCheck) unpack() runtime.Object {
	common := p.common.Value()
	check := &v1alpha1.DriftCheck{
		ObjectMeta: p.meta(),
		Spec: v1alpha1.DriftCheckSpec{
			StackRef: v1alpha1.StackReference{Name: common.stack}, Action: common.action, DryRun: common.dryRun, RequireApproval: common.requireApproval,
		},
		Status: v1alpha1.DriftCheckStatus{
			Conditions: endedConditions, Phase: v1alpha1.PhaseComplete, Result: common.result, Severity: common.severity, PolicyName: common.policy,
			Permalink: p.permalink, StartTime: unixTime(p.started), CompletionTime: unixTime(p.ended), Standing: p.standing, Remediation: p.remediation,
		},
	}
	check.OwnerReferences = []metav1.OwnerReference{{Kind: pko.StackKind.Kind, Name: common.stack, UID: common.stackUID}}
	if p.slot != 0 {
		check.Spec.Scheduled = &v1alpha1.Scheduled{PolicyName: common.scheduledBy, Time: metav1.Unix(p.slot, 0)}
	}
	return check
}

func (p *packedCheck) DeepCopyObject() runtime.Object { return p }

func unixTime(seconds int64) *metav1.Time {
	if seconds == 0 {
		return nil
	}
	return &metav1.Time{Time: time.Unix(seconds, 0)}
}

// packedPod is whose a workspace pod is, and whether it can be used.
type packedPod struct {
	identity
	owners      []metav1.OwnerReference
	deleted     *metav1.Time
	initialized string
	state, last corev1.ContainerState
	restarts    int32
}

func packPod(pod *corev1.Pod) packed {
	status := pko.ContainerStatus(pod)
	return &packedPod{
		identity: identityOf(pod), owners: pod.OwnerReferences, deleted: pod.DeletionTimestamp, initialized: intern(pod.Annotations[pko.AnnotationInitialized]),
		state: status.State, last: status.LastTerminationState, restarts: status.RestartCount,
	}
}

func (p *packedPod) unpack() runtime.Object {
	pod := &corev1.Pod{ObjectMeta: p.meta()}
	pod.OwnerReferences, pod.DeletionTimestamp, pod.Annotations = p.owners, p.deleted, map[string]string{pko.AnnotationInitialized: p.initialized}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: pko.Container, State: p.state, LastTerminationState: p.last, RestartCount: p.restarts}}
	return pod
}

func (p *packedPod) DeepCopyObject() runtime.Object { return p }
