package reconciler

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/internal/pko"
)

// CacheOptions cache only what the reconcilers read, in the given namespaces or in all.
func CacheOptions(namespaces []string) cache.Options {
	options := cache.Options{
		DefaultTransform: func(item any) (any, error) { slim(item); return item, nil },
		NewInformer:      newPagingInformer,
		ByObject: map[client.Object]cache.ByObject{
			&corev1.Pod{}: {Label: labels.SelectorFromSet(labels.Set{pko.LabelComponent: pko.ComponentWorkspace})},
		},
	}
	if len(namespaces) > 0 {
		options.DefaultNamespaces = map[string]cache.Config{}
		for _, namespace := range namespaces {
			options.DefaultNamespaces[namespace] = cache.Config{}
		}
	}
	return options
}

// newPagingInformer matters where the API server cannot stream lists. There an
// informer asks for every object at once, and holds them whole before slimming any.
func newPagingInformer(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	from := toolscache.ToListerWatcherWithContext(source)
	return toolscache.NewSharedIndexInformer(&toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			return listSlim(ctx, from)
		},
		WatchFuncWithContext: from.WatchWithContext,
	}, kind, resync, indexers)
}

// listSlim lists the latest version, since the API server may ignore the limit for any other.
func listSlim(ctx context.Context, from toolscache.ListerWithContext) (runtime.Object, error) {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		page, err := from.ListWithContext(ctx, options)
		if err != nil {
			return nil, err
		}
		return page, meta.EachListItem(page, func(item runtime.Object) error { slim(item); return nil })
	})
	// Items get memory of their own, or one that lives long would keep its whole page.
	list, _, err := pages.ListWithAlloc(ctx, metav1.ListOptions{})
	return list, err
}
