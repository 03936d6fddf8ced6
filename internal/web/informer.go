package web

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/fleet"
)

// informer keeps the objects of one kind up to date. A nil one has none.
type informer struct {
	store    cache.Store
	selector string
	synced   cache.InformerSynced
	cancel   context.CancelFunc
}

func (m *Mirror) inform(
	ctx context.Context, object client.Object, list client.ObjectList, selector labels.Selector,
) *informer {
	emptyList := func() client.ObjectList { return list.DeepCopyObject().(client.ObjectList) }
	scoped := func(raw metav1.ListOptions) *client.ListOptions {
		return &client.ListOptions{
			Namespace: m.cluster.Namespace, LabelSelector: selector,
			Limit: raw.Limit, Continue: raw.Continue, Raw: &raw,
		}
	}
	changed := func(any) { m.version.Add(1) }
	store, controller := cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: object,
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, raw metav1.ListOptions) (runtime.Object, error) {
				page := emptyList()
				return page, m.cluster.Client.List(ctx, page, scoped(raw))
			},
			WatchFuncWithContext: func(ctx context.Context, raw metav1.ListOptions) (watch.Interface, error) {
				return m.cluster.Client.Watch(ctx, emptyList(), scoped(raw))
			},
		},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc: changed, DeleteFunc: changed, UpdateFunc: func(_, now any) { changed(now) },
		},
		Transform: slim,
	})
	ctx, cancel := context.WithCancel(ctx)
	go controller.RunWithContext(ctx)
	return &informer{store: store, selector: selector.String(), synced: controller.HasSynced, cancel: cancel}
}

func slim(object any) (any, error) {
	switch object := object.(type) {
	case *v1alpha1.DriftCheck:
		return fleet.Slim(object), nil
	case client.Object:
		object.SetManagedFields(nil)
		delete(object.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	}
	return object, nil
}

func awaitSync(ctx context.Context, informers ...*informer) error {
	for _, i := range informers {
		if i != nil && !cache.WaitForCacheSync(ctx.Done(), i.synced) {
			return errors.New("interrupted while reading the cluster")
		}
	}
	return nil
}

func (i *informer) stop() {
	if i != nil {
		i.cancel()
	}
}

func (i *informer) list() []any {
	if i == nil {
		return nil
	}
	return i.store.List()
}

func copies[T any](i *informer) []T {
	items := i.list()
	values := make([]T, len(items))
	for n, item := range items {
		values[n] = *item.(*T)
	}
	return values
}
