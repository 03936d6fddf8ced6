package webhook

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/policy"
)

// sampledStacks is how many whole Stacks are read for the sake of a warning.
const sampledStacks = 100

func (a *admitter) validatePolicy(ctx context.Context, req admission.Request) admission.Response {
	proposed, old, err := decode[v1alpha1.DriftPolicy](req)
	if err != nil {
		return respond(err)
	}
	change := policyChange{old: old, proposed: proposed}
	if change.leavesSpecAlone() {
		return respond(nil)
	}
	if err := invalid(req, policy.Validate(proposed)); err != nil {
		return respond(err)
	}
	if change.needsRight() {
		if err := a.requireRight(ctx, req, "", "create or change a policy with autoRemediate"); err != nil {
			return respond(err)
		}
	}
	if !change.movesStacks() {
		return respond(nil)
	}

	facts, err := a.gather(ctx, change)
	if err != nil {
		return respond(err)
	}
	if why := facts.overLimit(); why != "" {
		return respond(forbidden(req, why))
	}
	return respond(nil, facts.warnings()...)
}

// policyChange is a create, which has no old policy, or an update.
type policyChange struct {
	old, proposed *v1alpha1.DriftPolicy
}

func (c policyChange) leavesSpecAlone() bool {
	return c.old != nil && equality.Semantic.DeepEqual(c.old.Spec, c.proposed.Spec)
}

// needsRight is false for suspending, so that anyone who can edit a policy can stop it.
func (c policyChange) needsRight() bool {
	if c.old != nil {
		suspended := c.old.Spec
		suspended.Suspend = true
		if equality.Semantic.DeepEqual(suspended, c.proposed.Spec) {
			return false
		}
	}
	return c.proposed.Spec.AutoRemediates()
}

func (c policyChange) turnsOn() bool {
	return c.proposed.Spec.AutoRemediates() && (c.old == nil || !c.old.Spec.AutoRemediates())
}

// movesStacks reports whether a Stack could change its policy, or start to
// count towards the limit. No other change needs anything read.
func (c policyChange) movesStacks() bool {
	return c.old == nil || c.turnsOn() || c.old.Spec.Priority != c.proposed.Spec.Priority ||
		!equality.Semantic.DeepEqual(c.old.Spec.StackSelector, c.proposed.Spec.StackSelector)
}

// facts are what a change to a policy is judged on.
type facts struct {
	policyChange
	before, after policy.Set
	limit         policy.Limit
	// stacks are all in the namespace if the limit can bind, and otherwise those selected.
	stacks []metav1.Object
	// sample is the first few selected Stacks, whole.
	sample     []pko.Stack
	pkoMissing bool
}

func (f facts) limitCanBind() bool { return f.after.AutoRemediates() && !f.limit.Unlimited }

func (a *admitter) gather(ctx context.Context, change policyChange) (facts, error) {
	f, namespace := facts{policyChange: change}, change.proposed.Namespace

	var policies v1alpha1.DriftPolicyList
	if err := a.live.List(ctx, &policies, client.InNamespace(namespace)); err != nil {
		return f, fmt.Errorf("reading the namespace's policies: %w", err)
	}
	others := slices.DeleteFunc(slices.Clone(policies.Items), func(p v1alpha1.DriftPolicy) bool { return p.Name == change.proposed.Name })
	f.before, f.after = policy.NewSet(policies.Items), policy.NewSet(append(others, *change.proposed))

	if f.after.AutoRemediates() {
		var ns corev1.Namespace
		if err := a.live.Get(ctx, client.ObjectKey{Name: namespace}, &ns); client.IgnoreNotFound(err) != nil {
			return f, fmt.Errorf("reading the Namespace's limit: %w", err)
		}
		f.limit = policy.LimitOf(&ns, a.DefaultLimit)
	}

	selector := policy.SelectorOf(change.proposed)
	scope := selector
	if f.limitCanBind() {
		scope = labels.Everything()
	}
	var err error
	f.stacks, err = a.listStackMetadata(ctx, namespace, scope)
	if f.pkoMissing = absent(err); f.pkoMissing {
		return f, nil
	}
	if selected := len(f.selected()); err == nil && selected > 0 {
		f.sample, err = a.sampleStacks(ctx, namespace, selector, selected)
	}
	if err != nil {
		return f, fmt.Errorf("reading the namespace's Stacks: %w", err)
	}
	return f, nil
}

func (a *admitter) sampleStacks(ctx context.Context, namespace string, selector labels.Selector, selected int) ([]pko.Stack, error) {
	options := &client.ListOptions{Namespace: namespace, LabelSelector: selector, Limit: sampledStacks}
	if selected <= sampledStacks {
		// From the API server's memory, which takes no limit: to fill one, it would read every Stack from etcd.
		options.Limit, options.Raw = 0, &metav1.ListOptions{ResourceVersion: "0"}
	}
	var list pko.StackList
	err := a.live.List(ctx, &list, options)
	return list.Items, err
}

// listStackMetadata has the API server answer from its watch cache. From etcd it must decode every Stack.
func (a *admitter) listStackMetadata(ctx context.Context, namespace string, selector labels.Selector) ([]metav1.Object, error) {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(pko.StackKind.GroupVersion().WithKind("StackList"))
	options := &client.ListOptions{Namespace: namespace, LabelSelector: selector, Raw: &metav1.ListOptions{ResourceVersion: "0"}}
	if err := a.live.List(ctx, &list, options); err != nil {
		return nil, err
	}
	var stacks []metav1.Object
	for i := range list.Items {
		stacks = append(stacks, &list.Items[i])
	}
	return stacks, nil
}
