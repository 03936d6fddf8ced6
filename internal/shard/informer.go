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

// index and listener are kept, to be added to namespaces that join later.
type (
	index struct {
		object  client.Object
		field   string
		extract client.IndexerFunc
	}
	listener struct {
		object  client.Object
		handler toolscache.ResourceEventHandler
		options toolscache.HandlerOptions
	}
)

func (i index) addTo(m *member) error { return m.IndexField(m.life, i.object, i.field, i.extract) }

func (l listener) addTo(m *member) error {
	informer, err := m.GetInformer(m.life, l.object, cache.BlockUntilSynced(false))
	if err == nil {
		_, err = informer.AddEventHandlerWithOptions(l.handler, l.options)
	}
	return err
}

// tellGone passes over a kind that is still loading: no read of it has returned, so no work has begun.
func (l listener) tellGone(ctx context.Context, m *member, scheme *runtime.Scheme) error {
	informer, err := m.GetInformer(ctx, l.object, cache.BlockUntilSynced(false))
	if err != nil || !informer.HasSynced() {
		return err
	}
	kind, err := apiutil.GVKForObject(l.object, scheme)
	if err != nil {
		return err
	}
	list, err := scheme.New(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err != nil {
		return err
	}
	if err := m.List(ctx, list.(client.ObjectList), client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	return meta.EachListItem(list, func(object runtime.Object) error { l.handler.OnDelete(object); return nil })
}

// IndexField implements client.FieldIndexer.
func (c *Cache) IndexField(ctx context.Context, object client.Object, field string, extract client.IndexerFunc) error {
	if namespaced, err := c.isNamespaced(object); err != nil {
		return err
	} else if !namespaced {
		return c.Cache.IndexField(ctx, object, field, extract)
	}
	c.changing.Lock()
	defer c.changing.Unlock()
	added := index{object, field, extract}
	c.indexes = append(c.indexes, added)
	return c.eachMember(added.addTo)
}

func (c *Cache) eachMember(do func(*member) error) error {
	var errs []error
	for _, namespace := range c.namespaces() {
		errs = append(errs, do(c.member(namespace)))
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

// informer is one kind across the shard, and its own handlers' registration.
// It counts as synced once the Namespaces are known, because reads do the waiting.
type informer struct {
	cache  *Cache
	object client.Object
}

func (i informer) AddEventHandlerWithOptions(
	handler toolscache.ResourceEventHandler, options toolscache.HandlerOptions,
) (toolscache.ResourceEventHandlerRegistration, error) {
	i.cache.changing.Lock()
	defer i.cache.changing.Unlock()
	added := listener{i.object, handler, options}
	i.cache.listeners = append(i.cache.listeners, added)
	return i, i.cache.eachMember(added.addTo)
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
func (i informer) Done() <-chan struct{}                    { return i.cache.following }
func (i informer) HasSynced() bool                          { return toolscache.IsDone(i) }
func (i informer) HasSyncedChecker() toolscache.DoneChecker { return i }
