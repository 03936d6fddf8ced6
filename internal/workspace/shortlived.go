package workspace

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/text"
)

func emptyObject(kind schema.GroupVersionKind, namespace, name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}

// Create makes the check's own Workspace, at the revision that PKO deployed. An inspect.Failure says why it cannot be.
func (s *Source) Create(ctx context.Context, stack *pko.Stack, check *v1alpha1.DriftCheck) error {
	workspace, err := s.draft(ctx, stack)
	if err == nil {
		labels := map[string]string{}
		maps.Copy(labels, workspace.GetLabels())
		labels[v1alpha1.LabelStack] = stack.Name
		workspace.SetLabels(labels)
		workspace.SetName(check.Status.Workspace.Name)
		workspace.SetOwnerReferences([]metav1.OwnerReference{pko.ControlledByCheck(check)})
		err = client.IgnoreAlreadyExists(s.Writer.Create(ctx, workspace, pko.FieldOwner))
	}
	switch {
	case apierrors.IsForbidden(err) && !apierrors.HasStatusCause(err, "NamespaceTerminating"):
		return failf(v1alpha1.ReasonNoWorkspace, "The Stack has no workspace pod to run the check in, and the manager may not make one. "+
			"Turn on the chart's shortLivedWorkspaces for this namespace, or set the Stack's workspaceReclaimPolicy to Retain (%s)", text.Cut(err.Error(), 400))
	case apierrors.IsInvalid(err):
		// The API server's message can quote the Stack's inline secrets.
		return failf(v1alpha1.ReasonWorkspaceFailed, "The API server refused the check's Workspace as invalid: "+
			"look at your admission policies, or set the Stack's workspaceReclaimPolicy to Retain")
	}
	return err
}

func (s *Source) draft(ctx context.Context, stack *pko.Stack) (*unstructured.Unstructured, error) {
	live := emptyObject(pko.StackKind, stack.Namespace, stack.Name)
	if err := s.Live.Get(ctx, client.ObjectKeyFromObject(live), live); err != nil {
		return nil, err
	}
	if live.GetUID() != stack.UID || live.GetGeneration() != stack.Generation {
		return nil, apierrors.NewConflict(schema.GroupResource{Resource: "stacks"}, stack.Name, nil)
	}
	unknown := func(err error) error {
		return failf(v1alpha1.ReasonNoWorkspace, "The Stack has a setting that this release cannot give a workspace of its own (%v). "+
			"Upgrade Plumbline, or set the Stack's workspaceReclaimPolicy to Retain", err)
	}
	fields, _ := live.Object["spec"].(map[string]any)
	whole, err := pko.DecodeWholeSpec(fields)
	if err != nil {
		return nil, unknown(err)
	}
	artifact, err := s.deployedArtifact(ctx, stack, whole.Source())
	if err != nil {
		return nil, err
	}
	spec, err := whole.WorkspaceSpec(stack.Revision(), artifact)
	if err != nil {
		return nil, unknown(err)
	}

	workspace := emptyObject(pko.WorkspaceKind, stack.Namespace, "")
	workspace.SetLabels(whole.WorkspaceTemplate.Metadata.Labels)
	workspace.SetAnnotations(whole.WorkspaceTemplate.Metadata.Annotations)
	encoded, err := json.Marshal(spec)
	workspace.Object["spec"] = json.RawMessage(encoded)
	return workspace, err
}

// deployedArtifact never gives another revision than the one that PKO deployed.
func (s *Source) deployedArtifact(ctx context.Context, stack *pko.Stack, ref *pko.SourceRef) (*pko.Artifact, error) {
	if ref == nil {
		return nil, nil
	}
	source := emptyObject(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind), stack.Namespace, ref.Name)
	if err := s.Live.Get(ctx, client.ObjectKeyFromObject(source), source); client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("reading the %s %s: %w", ref.Kind, ref.Name, err)
	}
	field := func(name string) string {
		value, _, _ := unstructured.NestedString(source.Object, "status", "artifact", name)
		return value
	}
	if field("revision") != stack.Revision() {
		return nil, failf(v1alpha1.ReasonSourceUnavailable, "The %s %s no longer serves the revision that PKO deployed, %s, "+
			"and no other is compared with. Let PKO deploy the one that it serves", ref.Kind, ref.Name, text.Cut(stack.Revision(), 256))
	}
	return &pko.Artifact{URL: field("url"), Digest: field("digest")}, nil
}

// Delete removes the check's own Workspace, if it was ever made.
func (s *Source) Delete(ctx context.Context, check *v1alpha1.DriftCheck) error {
	workspace := emptyObject(pko.WorkspaceKind, check.Namespace, check.Status.Workspace.Name)
	if err := s.Live.Get(ctx, client.ObjectKeyFromObject(workspace), workspace); err != nil || !metav1.IsControlledBy(workspace, check) {
		return client.IgnoreNotFound(err)
	}
	err := s.Writer.Delete(ctx, workspace, client.Preconditions{UID: new(workspace.GetUID())}, client.PropagationPolicy(metav1.DeletePropagationBackground))
	if apierrors.IsForbidden(err) {
		return nil // the right was taken away meanwhile, so it is garbage collected with its check
	}
	return client.IgnoreNotFound(err)
}
