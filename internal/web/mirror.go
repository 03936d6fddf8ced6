package web

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/fleet"
	"plumbline.dev/plumbline/internal/pko"
)

// A broken watch retries in silence, so only a request of our own shows that the cluster is gone.
const probeEvery = 10 * time.Second

// Cluster is where a Mirror reads.
type Cluster struct {
	Client client.WithWatch
	// Namespace is empty for all of them.
	Namespace string
	// Namespaces reads the Namespaces in scope. A tenant may get its own but not watch it.
	Namespaces func(context.Context) ([]metav1.PartialObjectMetadata, error)
}

// Mirror follows a cluster by watches. It keeps checks slim, and reads a
// Stack's checks in full only when someone looks at that Stack.
type Mirror struct {
	cluster                  Cluster
	clock                    clock.WithTicker
	stacks, policies, checks cache.Store
	version                  atomic.Int64

	mu         sync.Mutex
	namespaces []metav1.PartialObjectMetadata
	health     Health
	rows       []fleet.Stack
	rowsAt     int64
}

// Follow returns once it has read the cluster, and follows it until ctx ends.
func Follow(ctx context.Context, cluster Cluster, clock clock.WithTicker) (*Mirror, error) {
	m := &Mirror{cluster: cluster, clock: clock}
	// A page that outlives a restart must not take the new count for the old.
	m.version.Store(clock.Now().UnixNano())
	if err := m.probe(ctx); err != nil {
		return nil, err
	}
	var stacks, policies, checks cache.Controller
	m.stacks, stacks = m.inform(ctx, &pko.Stack{}, &pko.StackList{})
	m.policies, policies = m.inform(ctx, &v1alpha1.DriftPolicy{}, &v1alpha1.DriftPolicyList{})
	m.checks, checks = m.inform(ctx, &v1alpha1.DriftCheck{}, &v1alpha1.DriftCheckList{})
	if !cache.WaitForCacheSync(ctx.Done(), stacks.HasSynced, policies.HasSynced, checks.HasSynced) {
		return nil, errors.New("interrupted while reading the cluster")
	}
	ticker := clock.NewTicker(probeEvery)
	go func() {
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C():
				_ = m.probe(ctx) // it is kept in health
			}
		}
	}()
	return m, nil
}

func (m *Mirror) inform(ctx context.Context, object client.Object, list client.ObjectList) (cache.Store, cache.Controller) {
	emptyList := func() client.ObjectList { return list.DeepCopyObject().(client.ObjectList) }
	scoped := func(raw metav1.ListOptions) *client.ListOptions {
		return &client.ListOptions{Namespace: m.cluster.Namespace, Limit: raw.Limit, Continue: raw.Continue, Raw: &raw}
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
		Handler:   cache.ResourceEventHandlerFuncs{AddFunc: changed, DeleteFunc: changed, UpdateFunc: func(_, now any) { changed(now) }},
		Transform: slim,
	})
	go controller.RunWithContext(ctx)
	return store, controller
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

// probe asks whether all can still be read, and reads the Namespaces. It also
// moves the version on, since holds end and slots pass with no event.
func (m *Mirror) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeEvery)
	defer cancel()
	namespaces, err := m.cluster.Namespaces(ctx)
	hidden := apierrors.IsForbidden(err)
	if hidden {
		err = nil
	}
	for _, list := range []client.ObjectList{&pko.StackList{}, &v1alpha1.DriftPolicyList{}, &v1alpha1.DriftCheckList{}} {
		if err == nil {
			err = m.cluster.Client.List(ctx, list, client.InNamespace(m.cluster.Namespace), client.Limit(1))
		}
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	defer m.version.Add(1)
	if err != nil {
		m.health.Problem = err.Error()
		return err
	}
	m.namespaces, m.health = namespaces, Health{LastContact: m.clock.Now(), NamespacesHidden: hidden}
	return nil
}

// Version implements Source.
func (m *Mirror) Version() int64 { return m.version.Load() }

// Health implements Source.
func (m *Mirror) Health() Health {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.health
}

// Stacks implements Source. It builds the rows again only if something has changed.
func (m *Mirror) Stacks() []fleet.Stack {
	m.mu.Lock()
	defer m.mu.Unlock()
	if version := m.Version(); version != m.rowsAt {
		objects := fleet.Objects{Stacks: copies[pko.Stack](m.stacks), Policies: copies[v1alpha1.DriftPolicy](m.policies), Namespaces: m.namespaces}
		for _, check := range m.checks.List() {
			objects.Checks = append(objects.Checks, check.(*v1alpha1.DriftCheck))
		}
		m.rows, m.rowsAt = fleet.Build(objects, m.clock.Now()), version
	}
	return m.rows
}

// Detail implements Source.
func (m *Mirror) Detail(ctx context.Context, namespace, name string) (fleet.Detail, error) {
	stack, found, err := m.stacks.GetByKey(namespace + "/" + name)
	if err != nil || !found {
		return fleet.Detail{}, ErrNoStack
	}
	ctx, cancel := context.WithTimeout(ctx, probeEvery)
	defer cancel()
	var checks v1alpha1.DriftCheckList
	if err := m.cluster.Client.List(ctx, &checks, client.InNamespace(namespace), client.MatchingLabels{v1alpha1.LabelStack: name}); err != nil {
		return fleet.Detail{}, err
	}
	objects := fleet.Objects{Stacks: []pko.Stack{*stack.(*pko.Stack)}, Policies: copies[v1alpha1.DriftPolicy](m.policies)}
	for i := range checks.Items {
		objects.Checks = append(objects.Checks, &checks.Items[i])
	}
	m.mu.Lock()
	objects.Namespaces = m.namespaces
	m.mu.Unlock()
	return fleet.DetailOf(objects, m.clock.Now()), nil
}

func copies[T any](store cache.Store) []T {
	items := store.List()
	values := make([]T, len(items))
	for i, item := range items {
		values[i] = *item.(*T)
	}
	return values
}
