package web

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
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

// Mirror watches a cluster's Stacks, policies and StackDrifts. It watches checks only for
// Stacks that have no StackDrift, and reads a Stack's in full when someone looks at it.
type Mirror struct {
	cluster Cluster
	clock   clock.WithTicker
	version atomic.Int64

	// Only refresh writes informers, so it may read them without the lock.
	mu sync.Mutex
	informers
	namespaces []metav1.PartialObjectMetadata
	health     Health
	rows       []fleet.Stack
	rowsAt     int64
}

type informers struct{ stacks, policies, stackDrifts, exceptions, checks *informer }

func (i informers) objects() fleet.Objects {
	objects := fleet.Objects{
		Stacks:      copies[pko.Stack](i.stacks),
		Policies:    copies[v1alpha1.DriftPolicy](i.policies),
		StackDrifts: copies[v1alpha1.StackDrift](i.stackDrifts),
		Exceptions:  copies[v1alpha1.DriftException](i.exceptions),
	}
	for _, check := range i.checks.list() {
		objects.Checks = append(objects.Checks, check.(*v1alpha1.DriftCheck))
	}
	return objects
}

// Follow returns once it has read the cluster, and follows it until ctx ends.
func Follow(ctx context.Context, cluster Cluster, clock clock.WithTicker) (*Mirror, error) {
	m := &Mirror{cluster: cluster, clock: clock}
	// A page that outlives a restart must not take the new count for the old.
	m.version.Store(clock.Now().UnixNano())
	if err := m.refresh(ctx); err != nil {
		for _, i := range []*informer{m.stacks, m.policies, m.stackDrifts, m.exceptions, m.checks} {
			i.stop()
		}
		return nil, err
	}
	ticker := clock.NewTicker(probeEvery)
	go func() {
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C():
				_ = m.refresh(ctx) // the error is kept in health
			}
		}
	}()
	return m, nil
}

// refresh reads the Namespaces, and has the right informers run. It also moves
// the version on, since freezes end and slots pass with no event.
func (m *Mirror) refresh(ctx context.Context) error {
	next := m.informers
	namespaces, hidden, err := m.readNamespaces(ctx)
	if err == nil {
		err = m.followStackDrifts(ctx, &next)
	}
	if err == nil {
		err = m.followChecks(ctx, &next)
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	defer m.version.Add(1)
	m.informers = next
	if err != nil {
		m.health.Problem = err.Error()
		return err
	}
	m.namespaces, m.health = namespaces, Health{LastContact: m.clock.Now(), NamespacesHidden: hidden}
	return nil
}

func (m *Mirror) readNamespaces(ctx context.Context) (_ []metav1.PartialObjectMetadata, hidden bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, probeEvery)
	defer cancel()
	namespaces, err := m.cluster.Namespaces(ctx)
	if apierrors.IsForbidden(err) {
		return nil, true, nil
	}
	return namespaces, false, err
}

// probe asks whether some kinds can be listed.
func (m *Mirror) probe(ctx context.Context, lists ...client.ObjectList) error {
	ctx, cancel := context.WithTimeout(ctx, probeEvery)
	defer cancel()
	for _, list := range lists {
		err := m.cluster.Client.List(ctx, list, client.InNamespace(m.cluster.Namespace), client.Limit(1))
		if err != nil {
			return err
		}
	}
	return nil
}

// followStackDrifts watches Stacks and policies, and StackDrifts and exceptions for as long as they can be read.
func (m *Mirror) followStackDrifts(ctx context.Context, next *informers) error {
	if err := m.probe(ctx, &pko.StackList{}, &v1alpha1.DriftPolicyList{}); err != nil {
		return err
	}
	err := errors.Join(
		m.followIfReadable(ctx, &next.stackDrifts, &v1alpha1.StackDrift{}, &v1alpha1.StackDriftList{}),
		m.followIfReadable(ctx, &next.exceptions, &v1alpha1.DriftException{}, &v1alpha1.DriftExceptionList{}))
	if err != nil {
		return err
	}
	if next.stacks == nil {
		next.stacks = m.inform(ctx, &pko.Stack{}, &pko.StackList{}, labels.Everything())
		next.policies = m.inform(ctx, &v1alpha1.DriftPolicy{}, &v1alpha1.DriftPolicyList{}, labels.Everything())
	}
	return awaitSync(ctx, next.stacks, next.policies, next.stackDrifts, next.exceptions)
}

func (m *Mirror) followIfReadable(ctx context.Context, current **informer, kind client.Object, list client.ObjectList) error {
	switch err := m.probe(ctx, list.DeepCopyObject().(client.ObjectList)); {
	case fleet.IsNewerKind(err):
		(*current).stop()
		*current = nil
	case err != nil:
		return err
	case *current == nil:
		*current = m.inform(ctx, kind, list, labels.Everything())
	}
	return nil
}

// followChecks watches the checks of the Stacks that have no current StackDrift, while there are any.
func (m *Mirror) followChecks(ctx context.Context, next *informers) error {
	objects, selector := next.objects(), labels.Everything()
	if len(objects.StackDrifts) > 0 {
		unrecorded := objects.Unrecorded()
		if len(unrecorded) == 0 {
			next.checks.stop()
			next.checks = nil
			return nil
		}
		selector = fleet.ChecksSelector(unrecorded)
	}
	if err := m.probe(ctx, &v1alpha1.DriftCheckList{}); err != nil {
		return err
	}
	if next.checks == nil || next.checks.selector != selector.String() {
		next.checks.stop()
		next.checks = m.inform(ctx, &v1alpha1.DriftCheck{}, &v1alpha1.DriftCheckList{}, selector)
	}
	return awaitSync(ctx, next.checks)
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
		objects := m.objects()
		objects.Namespaces = m.namespaces
		m.rows, m.rowsAt = fleet.Build(objects, m.clock.Now()), version
	}
	return m.rows
}

// Detail implements Source.
func (m *Mirror) Detail(ctx context.Context, namespace, name string) (fleet.Detail, error) {
	m.mu.Lock()
	objects := fleet.Objects{Policies: copies[v1alpha1.DriftPolicy](m.policies), Exceptions: copies[v1alpha1.DriftException](m.exceptions), Namespaces: m.namespaces}
	stack, found, err := m.stacks.store.GetByKey(namespace + "/" + name)
	m.mu.Unlock()
	if err != nil || !found {
		return fleet.Detail{}, ErrNoStack
	}
	objects.Stacks = []pko.Stack{*stack.(*pko.Stack)}

	ctx, cancel := context.WithTimeout(ctx, probeEvery)
	defer cancel()
	var checks v1alpha1.DriftCheckList
	ofStack := client.MatchingLabelsSelector{Selector: fleet.ChecksSelector(objects.Stacks)}
	if err := m.cluster.Client.List(ctx, &checks, client.InNamespace(namespace), ofStack); err != nil {
		return fleet.Detail{}, err
	}
	for i := range checks.Items {
		objects.Checks = append(objects.Checks, &checks.Items[i])
	}
	// The manager writes the StackDrift first, so one that is read last is not behind the checks.
	var stored v1alpha1.StackDrift
	if err := m.cluster.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &stored); err == nil {
		objects.StackDrifts = []v1alpha1.StackDrift{stored}
	} else if !fleet.IsNewerKind(err) {
		return fleet.Detail{}, err
	}
	return fleet.DetailOf(objects, m.clock.Now()), nil
}
