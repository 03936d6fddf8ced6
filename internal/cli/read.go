package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/fleet"
	"plumbline.dev/plumbline/internal/pko"
)

const (
	checksPerPage = 1000
	// For more Stacks than this, reading all checks beats a long selector.
	selectorLimit = 100
)

var namespaceKind = corev1.SchemeGroupVersion.WithKind("Namespace")

// eachCheck visits the checks of some Stacks a page at a time, so that a large fleet is never in memory whole.
func (c *cluster) eachCheck(ctx context.Context, stacks []pko.Stack, visit func(*v1alpha1.DriftCheck)) error {
	if len(stacks) == 0 {
		return nil
	}
	byName, names := map[client.ObjectKey]*pko.Stack{}, make([]string, len(stacks))
	for i := range stacks {
		byName[client.ObjectKeyFromObject(&stacks[i])], names[i] = &stacks[i], stacks[i].Name
	}
	options := &client.ListOptions{Namespace: c.Namespace, Limit: checksPerPage}
	if named, err := labels.NewRequirement(v1alpha1.LabelStack, selection.In, names); err == nil && len(names) <= selectorLimit {
		options.LabelSelector = labels.NewSelector().Add(*named)
	}
	for {
		var page v1alpha1.DriftCheckList
		if err := c.List(ctx, &page, options); err != nil {
			return err
		}
		for i := range page.Items {
			check := &page.Items[i]
			if stack := byName[client.ObjectKey{Namespace: check.Namespace, Name: check.Spec.StackRef.Name}]; stack != nil && stack.IsCheckedBy(check) {
				visit(check)
			}
		}
		if options.Continue = page.Continue; page.Continue == "" {
			return nil
		}
	}
}

// namespaces reads the Namespaces in scope, for their holds.
func (c *cluster) namespaces(ctx context.Context) ([]metav1.PartialObjectMetadata, error) {
	if c.Namespace == "" {
		return c.listMetadata(ctx, namespaceKind, "")
	}
	var namespace metav1.PartialObjectMetadata
	namespace.SetGroupVersionKind(namespaceKind)
	if err := c.Get(ctx, client.ObjectKey{Name: c.Namespace}, &namespace); err != nil {
		return nil, err
	}
	return []metav1.PartialObjectMetadata{namespace}, nil
}

// surroundings reads the policies and Namespaces around some Stacks. Many a
// tenant may not read Namespaces, which costs only a warning.
func (c *cluster) surroundings(ctx context.Context, app *App, stacks []pko.Stack) (fleet.Objects, error) {
	var policies v1alpha1.DriftPolicyList
	if err := c.List(ctx, &policies, client.InNamespace(c.Namespace)); err != nil {
		return fleet.Objects{}, err
	}
	namespaces, err := c.namespaces(ctx)
	if apierrors.IsForbidden(err) {
		app.warnf("you may not read Namespaces, so a hold on a whole namespace is not shown.")
		err = nil
	}
	return fleet.Objects{Stacks: stacks, Policies: policies.Items, Namespaces: namespaces}, err
}

// detail reads all that is known of one Stack.
func (c *cluster) detail(ctx context.Context, app *App, name string) (fleet.Detail, error) {
	stack, err := c.stack(ctx, name)
	if err != nil {
		return fleet.Detail{}, err
	}
	objects, err := c.surroundings(ctx, app, []pko.Stack{*stack})
	if err != nil {
		return fleet.Detail{}, err
	}
	err = c.eachCheck(ctx, objects.Stacks, func(check *v1alpha1.DriftCheck) { objects.Checks = append(objects.Checks, check) })
	return fleet.DetailOf(objects, app.Clock.Now()), err
}

// readChecks is eachCheck with progress, once there is more than a page to read.
func (c *cluster) readChecks(ctx context.Context, app *App, stacks []pko.Stack, visit func(*v1alpha1.DriftCheck)) error {
	progress := app.progress()
	defer progress.Stop()
	read := 0
	return c.eachCheck(ctx, stacks, func(check *v1alpha1.DriftCheck) {
		if read++; read%checksPerPage == 0 && progress.redraw {
			progress.Update(fmt.Sprintf("Read %d checks", read))
		}
		visit(check)
	})
}

// freezesOn reads the holds on a Stack and, if the user may, on its Namespace.
func (c *cluster) freezesOn(ctx context.Context, stack *pko.Stack, now time.Time) []fleet.Freeze {
	var namespace *metav1.PartialObjectMetadata
	namespaces, _ := c.namespaces(ctx)
	if i := slices.IndexFunc(namespaces, func(n metav1.PartialObjectMetadata) bool { return n.Name == stack.Namespace }); i >= 0 {
		namespace = &namespaces[i]
	}
	return fleet.FreezesOn(stack, namespace, now)
}

func (c *cluster) listMetadata(ctx context.Context, kind schema.GroupVersionKind, namespace string) ([]metav1.PartialObjectMetadata, error) {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	err := c.List(ctx, list, client.InNamespace(namespace))
	return list.Items, err
}

func namesIn(objects []metav1.PartialObjectMetadata) []string {
	names := make([]string, len(objects))
	for i := range objects {
		names[i] = objects[i].Name
	}
	return names
}
