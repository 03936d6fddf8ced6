package shard

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// Indexes and event handlers are kept, to be added to the namespaces that join the shard later.
type (
	index struct {
		object  client.Object
		field   string
		extract client.IndexerFunc
	}
	eventHandler struct {
		object  client.Object
		handler toolscache.ResourceEventHandler
		options toolscache.HandlerOptions
	}
)

func (i index) addTo(nc *namespaceCache) error {
	return nc.IndexField(nc.ctx, i.object, i.field, i.extract)
}

func (h eventHandler) addTo(nc *namespaceCache) error {
	informer, err := nc.GetInformer(nc.ctx, h.object, cache.BlockUntilSynced(false))
	if err == nil {
		_, err = informer.AddEventHandlerWithOptions(h.handler, h.options)
	}
	return err
}

// notifyDeleted sends the handler a delete event for each cached object. It skips a
// kind that has not synced: no read of it has returned, so no work on it has begun.
func (h eventHandler) notifyDeleted(ctx context.Context, nc *namespaceCache, scheme *runtime.Scheme) error {
	informer, err := nc.GetInformer(ctx, h.object, cache.BlockUntilSynced(false))
	if err != nil || !informer.HasSynced() {
		return err
	}
	kind, err := apiutil.GVKForObject(h.object, scheme)
	if err != nil {
		return err
	}
	list, err := scheme.New(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err != nil {
		return err
	}
	if err := nc.List(ctx, list.(client.ObjectList), client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	return meta.EachListItem(list, func(object runtime.Object) error { h.handler.OnDelete(object); return nil })
}

// IndexField implements client.FieldIndexer.
func (c *Cache) IndexField(ctx context.Context, object client.Object, field string, extract client.IndexerFunc) error {
	if namespaced, err := c.isNamespaced(object); err != nil {
		return err
	} else if !namespaced {
		return c.Cache.IndexField(ctx, object, field, extract)
	}
	c.setupMu.Lock()
	defer c.setupMu.Unlock()
	added := index{object, field, extract}
	c.indexes = append(c.indexes, added)
	return c.eachNamespace(added.addTo)
}

func (c *Cache) eachNamespace(do func(*namespaceCache) error) error {
	var errs []error
	for _, namespace := range c.namespaces() {
		errs = append(errs, do(c.cacheOf(namespace)))
	}
	return errors.Join(errs...)
}

// GetInformer implements cache.Informers.
func (c *Cache) GetInformer(
	ctx context.Context, object client.Object, options ...cache.InformerGetOption,
) (cache.Informer, error) {
	if namespaced, err := c.isNamespaced(object); err != nil {
		return nil, err
	} else if !namespaced {
		return c.Cache.GetInformer(ctx, object, options...)
	}
	return informer{c, object}, nil
}

// GetInformerForKind is not supported.
func (*Cache) GetInformerForKind(
	context.Context, schema.GroupVersionKind, ...cache.InformerGetOption,
) (cache.Informer, error) {
	return nil, errors.ErrUnsupported
}

// RemoveInformer is not supported.
func (*Cache) RemoveInformer(context.Context, client.Object) error { return errors.ErrUnsupported }

// informer combines one kind's informers in all of the shard's namespaces. It also serves as the handler registration.
// It counts as synced once the Namespaces are known, because each read waits for its own namespace to sync.
type informer struct {
	cache  *Cache
	object client.Object
}

func (i informer) AddEventHandlerWithOptions(
	handler toolscache.ResourceEventHandler, options toolscache.HandlerOptions,
) (toolscache.ResourceEventHandlerRegistration, error) {
	i.cache.setupMu.Lock()
	defer i.cache.setupMu.Unlock()
	added := eventHandler{i.object, handler, options}
	i.cache.eventHandlers = append(i.cache.eventHandlers, added)
	return i, i.cache.eachNamespace(added.addTo)
}

func (i informer) AddEventHandler(
	handler toolscache.ResourceEventHandler,
) (toolscache.ResourceEventHandlerRegistration, error) {
	return i.AddEventHandlerWithOptions(handler, toolscache.HandlerOptions{})
}

func (i informer) AddEventHandlerWithResyncPeriod(
	handler toolscache.ResourceEventHandler, period time.Duration,
) (toolscache.ResourceEventHandlerRegistration, error) {
	return i.AddEventHandlerWithOptions(handler, toolscache.HandlerOptions{ResyncPeriod: &period})
}

func (informer) RemoveEventHandler(toolscache.ResourceEventHandlerRegistration) error {
	return errors.ErrUnsupported
}

func (informer) AddIndexers(toolscache.Indexers) error      { return errors.ErrUnsupported }
func (informer) IsStopped() bool                            { return false }
func (informer) Name() string                               { return "the shard's Namespaces" }
func (i informer) Done() <-chan struct{}                    { return i.cache.synced }
func (i informer) HasSynced() bool                          { return toolscache.IsDone(i) }
func (i informer) HasSyncedChecker() toolscache.DoneChecker { return i }
