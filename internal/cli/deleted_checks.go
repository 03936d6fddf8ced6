package cli

import (
	"context"
	"sync"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/api/v1alpha1"
)

// deletedChecks keeps the last state of each check by hand that is deleted, so that pruning loses no result.
type deletedChecks struct {
	mu       sync.Mutex
	byUID    map[types.UID]*v1alpha1.DriftCheck
	watching bool
}

// watchDeletions watches from a resourceVersion until ctx ends. For a user who may not watch, it ends at once.
func (c *cluster) watchDeletions(ctx context.Context, selector labels.Selector, since string) *deletedChecks {
	open := func(ctx context.Context, raw metav1.ListOptions) (watch.Interface, error) {
		options := &client.ListOptions{Namespace: c.Namespace, LabelSelector: selector, Raw: &raw}
		return c.Watch(ctx, &v1alpha1.DriftCheckList{}, options)
	}
	quiet := klog.NewContext(ctx, logr.Discard())
	watcher, err := watchtools.NewRetryWatcherWithContext(quiet, since, &cache.ListWatch{WatchFuncWithContext: open})
	deleted := &deletedChecks{byUID: map[types.UID]*v1alpha1.DriftCheck{}, watching: err == nil}
	if err == nil {
		go deleted.collect(watcher.ResultChan())
	}
	return deleted
}

func (d *deletedChecks) collect(events <-chan watch.Event) {
	for event := range events {
		check, ok := event.Object.(*v1alpha1.DriftCheck)
		if ok && event.Type == watch.Deleted && check.Spec.Scheduled == nil {
			d.mu.Lock()
			d.byUID[check.UID] = check
			d.mu.Unlock()
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.watching = false
}

// lastState is nil if the deletion has not been seen. coming then says that the watch may still report it.
func (d *deletedChecks) lastState(uid types.UID) (check *v1alpha1.DriftCheck, coming bool) {
	if d == nil {
		return nil, false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	check = d.byUID[uid]
	return check, check == nil && d.watching
}
