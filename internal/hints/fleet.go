package hints

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/trigger"
)

const (
	// listPage is small, since a page is held whole and each StackDrift can list thousands of resources.
	listPage   = 20
	relistWait = 2 * time.Second
)

// fleet keeps the index equal to the StackDrifts' inventories. It is no informer, since that would keep the StackDrifts too.
type fleet struct {
	Options
	// loaded is closed once each namespace has been listed.
	loaded chan struct{}

	mu    sync.RWMutex
	index *trigger.Index
}

func newFleet(options Options) *fleet {
	return &fleet{Options: options, loaded: make(chan struct{}), index: trigger.NewIndex()}
}

func (f *fleet) match(event trigger.Event, namespaces []string) map[types.NamespacedName]trigger.Event {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.index.Match(event, namespaces)
}

// follow runs until ctx ends.
func (f *fleet) follow(ctx context.Context) {
	namespaces := f.Namespaces
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	var loading, running sync.WaitGroup
	for _, namespace := range namespaces {
		loading.Add(1)
		listed := sync.OnceFunc(loading.Done)
		running.Go(func() {
			defer listed()
			wait.UntilWithContext(ctx, func(ctx context.Context) {
				version, err := f.list(ctx, namespace)
				if err == nil {
					listed()
					err = f.watch(ctx, namespace, version)
				}
				// An expired watch is no fault, and only takes a new list.
				if err != nil && ctx.Err() == nil && !apierrors.IsResourceExpired(err) {
					f.Log.Error(err, "following the StackDrifts; trying again", "namespace", namespace)
				}
			}, relistWait)
		})
	}
	loading.Wait()
	if ctx.Err() == nil {
		close(f.loaded)
	}
	running.Wait()
}

// list reads a page at a time, and then forgets the Stacks that it did not see.
func (f *fleet) list(ctx context.Context, namespace string) (version string, err error) {
	seen := map[types.NamespacedName]bool{}
	next := ""
	for {
		var page v1alpha1.StackDriftList
		if err := f.Client.List(ctx, &page, client.InNamespace(namespace), client.Limit(listPage), client.Continue(next)); err != nil {
			return "", err
		}
		for i := range page.Items {
			seen[client.ObjectKeyFromObject(&page.Items[i])] = true
			f.set(&page.Items[i])
		}
		version = page.ResourceVersion
		next = page.Continue
		if next == "" {
			break
		}
	}

	f.mu.RLock()
	indexed := f.index.Stacks()
	f.mu.RUnlock()
	for _, stack := range indexed {
		wasListed := namespace == metav1.NamespaceAll || namespace == stack.Namespace
		if wasListed && !seen[stack] {
			f.remove(stack)
		}
	}
	return version, nil
}

func (f *fleet) watch(ctx context.Context, namespace, version string) error {
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, version, &toolscache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return f.Client.Watch(ctx, &v1alpha1.StackDriftList{}, &client.ListOptions{Namespace: namespace, Raw: &options})
		},
	})
	if err != nil {
		return err
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		record, isRecord := event.Object.(*v1alpha1.StackDrift)
		switch {
		case !isRecord:
			return apierrors.FromObject(event.Object)
		case event.Type == watch.Deleted:
			f.remove(client.ObjectKeyFromObject(record))
		default:
			f.set(record)
		}
	}
	return nil
}

func (f *fleet) set(record *v1alpha1.StackDrift) {
	var packed []byte
	if inventory := record.Status.Inventory; inventory != nil {
		packed = inventory.Resources
	}
	stack := client.ObjectKeyFromObject(record)
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.index.Set(stack, packed); err != nil {
		f.Log.Error(err, "no change event will start a check of this Stack", "stack", stack)
	}
}

func (f *fleet) remove(stack types.NamespacedName) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.index.Remove(stack)
}
