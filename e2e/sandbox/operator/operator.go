// Package operator stands in for the Pulumi Kubernetes Operator (PKO) 2.9, and
// keeps the habits that make PKO awkward to work beside. It runs real Pulumi, in
// the containers of the sandbox's node.
package operator

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/e2e/sandbox/node"
)

const fieldManager = "pulumi-kubernetes-operator"

// poll is how soon to look again at something that no watch reports.
var poll = ctrl.Result{RequeueAfter: 200 * time.Millisecond}

// Operator runs the Stack, Workspace and Update controllers.
type Operator struct {
	Client client.Client
	Node   *node.Node
	// StateDir holds the state of Stacks that name no backend, in a folder per namespace.
	StateDir string

	artifacts sync.Map // from a URL to the Pulumi.yaml that it serves
	paused    sync.Map // of pause
}

// SetupWithManager registers the controllers. PKO's CRDs must be there.
func (o *Operator) SetupWithManager(mgr ctrl.Manager) error {
	return errors.Join(o.watchStacks(mgr), o.watchWorkspaces(mgr), o.watchUpdates(mgr))
}

// Stage is a point at which a test can hold PKO up.
type Stage int

const (
	// Updates wait before they start, whoever made them.
	Updates Stage = iota
	// Workspaces wait with a new pod running but not initialized.
	Workspaces
)

type pause struct {
	namespace string
	stage     Stage
}

// Pause holds up one stage in one namespace, until the returned function is called.
func (o *Operator) Pause(namespace string, stage Stage) (resume func()) {
	o.paused.Store(pause{namespace, stage}, true)
	return func() { o.paused.Delete(pause{namespace, stage}) }
}

func (o *Operator) isPaused(namespace string, stage Stage) bool {
	_, paused := o.paused.Load(pause{namespace, stage})
	return paused
}

// WriteStatus writes a Stack's status as PKO does: by force, with every condition
// in its copy, whoever set them and however old the copy is.
func (o *Operator) WriteStatus(ctx context.Context, stack *Stack) error {
	return o.applyStatus(ctx, stack, "stack-status", stack.Status)
}

func (o *Operator) applyStatus(ctx context.Context, object client.Object, manager string, status any) error {
	kind, err := o.Client.GroupVersionKindFor(object)
	if err != nil {
		return err
	}
	body, err := json.Marshal(map[string]any{
		"apiVersion": kind.GroupVersion().String(),
		"kind":       kind.Kind,
		"metadata":   metav1.ObjectMeta{Name: object.GetName(), UID: object.GetUID()},
		"status":     status,
	})
	if err != nil {
		return err
	}
	// The answer goes in a copy: a newer spec must not slip into the middle of a reconcile.
	answer := object.DeepCopyObject().(client.Object)
	return client.IgnoreNotFound(o.Client.Status().Patch(ctx, answer, client.RawPatch(types.ApplyPatchType, body),
		client.FieldOwner(fieldManager+"/"+manager), client.ForceOwnership))
}

// apply takes an object whose kind is set, and fills it with what the API server has afterwards.
func (o *Operator) apply(ctx context.Context, object client.Object) error {
	body, err := json.Marshal(object)
	if err != nil {
		return err
	}
	return o.Client.Patch(ctx, object, client.RawPatch(types.ApplyPatchType, body), client.FieldOwner(fieldManager), client.ForceOwnership)
}

// ignoreDeletedNamespace saves retrying what can never be created.
func ignoreDeletedNamespace(result ctrl.Result, err error) (ctrl.Result, error) {
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return ctrl.Result{}, nil
	}
	return result, err
}

func setCondition(conditions *[]metav1.Condition, kind string, status bool, reason, message string) {
	condition := metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: reason, Message: message}
	if status {
		condition.Status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(conditions, condition)
}
