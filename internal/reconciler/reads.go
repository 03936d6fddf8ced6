package reconciler

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/policy"
)

// Indexes of the cache.
const (
	byStack     = "stack"
	byOpenStack = "openStack"
	byWorkspace = "workspace"
	// anyStack is a value that every open check has in byOpenStack.
	anyStack = "*"
)

func indexChecks(ctx context.Context, indexer client.FieldIndexer) error {
	err := indexer.IndexField(ctx, &v1alpha1.DriftCheck{}, byStack, func(obj client.Object) []string {
		return []string{obj.(*v1alpha1.DriftCheck).Spec.StackRef.Name}
	})
	if err != nil {
		return err
	}
	return indexer.IndexField(ctx, &v1alpha1.DriftCheck{}, byOpenStack, func(obj client.Object) []string {
		if check := obj.(*v1alpha1.DriftCheck); isOpen(check) {
			return []string{check.Spec.StackRef.Name, anyStack}
		}
		return nil
	})
}

func indexUpdates(ctx context.Context, indexer client.FieldIndexer) error {
	return indexer.IndexField(ctx, &pko.Update{}, byWorkspace, func(obj client.Object) []string {
		return []string{obj.(*pko.Update).Spec.WorkspaceName}
	})
}

// isOpen is true of a check that the check reconciler still has work to do on.
func isOpen(check *v1alpha1.DriftCheck) bool { return !check.Ended() || hasFinalizer(check) }

func hasFinalizer(check *v1alpha1.DriftCheck) bool {
	return slices.Contains(check.Finalizers, v1alpha1.FinalizerUnverified)
}

// find reads one object, and gives nil if there is none.
func find[T any, P interface {
	*T
	client.Object
}](ctx context.Context, reader client.Reader, namespace, name string) (P, error) {
	obj := P(new(T))
	if err := reader.Get(ctx, types.NamespacedName{Namespace: namespace, Name: name}, obj); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return obj, nil
}

// checksOf lists the Stack's checks, but not those of an earlier Stack of the
// same name. They share memory with the cache, and must not be changed.
// Those that have ended hold only what a packedCheck keeps.
func (e *env) checksOf(ctx context.Context, stack *pko.Stack) ([]v1alpha1.DriftCheck, error) {
	var list v1alpha1.DriftCheckList
	err := e.cached.List(ctx, &list, client.InNamespace(stack.Namespace), client.MatchingFields{byStack: stack.Name}, client.UnsafeDisableDeepCopy)
	return slices.DeleteFunc(list.Items, func(check v1alpha1.DriftCheck) bool { return !stack.IsCheckedBy(&check) }), err
}

// policiesIn lists a namespace's policies. They must not be changed.
func policiesIn(ctx context.Context, reader client.Reader, namespace string) ([]v1alpha1.DriftPolicy, error) {
	var list v1alpha1.DriftPolicyList
	err := reader.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
	return list.Items, err
}

func governing(ctx context.Context, reader client.Reader, stack *pko.Stack) (*v1alpha1.DriftPolicy, error) {
	policies, err := policiesIn(ctx, reader, stack.Namespace)
	return policy.NewSet(policies).Governing(stack), err
}

func namespaceOf(ctx context.Context, reader client.Reader, obj client.Object) (*corev1.Namespace, error) {
	namespace := &corev1.Namespace{}
	if err := reader.Get(ctx, types.NamespacedName{Name: obj.GetNamespace()}, namespace); err != nil {
		return nil, fmt.Errorf("reading the Namespace: %w", err)
	}
	return namespace, nil
}

func asObjects[T any, P interface {
	*T
	metav1.Object
}](items []T) []metav1.Object {
	objects := make([]metav1.Object, len(items))
	for i := range items {
		objects[i] = P(&items[i])
	}
	return objects
}
