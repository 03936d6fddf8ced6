package webhook

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/manifest"
	"plumbline.dev/plumbline/internal/policy"
)

func (a *admitter) validatePolicy(ctx context.Context, req admission.Request) admission.Response {
	proposed, old, err := decode[v1alpha1.DriftPolicy](req)
	if err != nil {
		return respond(err)
	}
	if a.byManager(req) && policy.IsCopy(proposed) {
		return respond(nil) // its cluster policy was judged
	}
	if err := refuseCopy(req, proposed, old); err != nil {
		return respond(err)
	}
	change := policyChange{old: old, proposed: proposed}
	if change.leavesSpecAlone() {
		return respond(nil)
	}
	if err := invalid(req, append(policy.Validate(proposed), change.slips()...)); err != nil {
		return respond(err)
	}
	if change.needsRight() {
		if err := a.requireRight(ctx, req, "", "create or change a policy with autoRemediate"); err != nil {
			return respond(err)
		}
	}
	judgesTTL := change.movesStacks() || !change.onlySuspends() && proposed.Spec.TTL != nil
	if !judgesTTL && !policy.NamesStacks(&proposed.Spec) {
		return respond(nil, a.ruleWarnings(proposed, nil)...)
	}

	facts, err := a.gatherWrite(ctx, change)
	if err != nil {
		return respond(err)
	}
	warnings := a.ruleWarnings(proposed, facts.selected())
	if judgesTTL {
		clock, err := a.judgeTTL(ctx, req, facts)
		if warnings = append(warnings, clock...); err != nil {
			return respond(err)
		}
	}
	if !change.movesStacks() {
		return respond(nil, warnings...)
	}
	if !change.needsRight() {
		if effect := facts.startsFixes(); effect != "" {
			if err := a.requireRight(ctx, req, "", "make this change, since "+effect); err != nil {
				return respond(err)
			}
		}
	}
	if why := facts.overLimit(); why != "" {
		return respond(forbidden(req, why))
	}
	return respond(nil, append(facts.warnings(), warnings...)...)
}

func (a *admitter) ruleWarnings(proposed *v1alpha1.DriftPolicy, selected []metav1.Object) []string {
	var names []string
	for _, stack := range selected {
		names = append(names, stack.GetName())
	}
	warnings := policy.RuleWarnings(&proposed.Spec, names)
	for i, rule := range proposed.Spec.Notify {
		// A receiver of another namespace reads as absent, so that a tenant learns no names.
		if receiver, err := a.Receivers().Get(rule.Receiver); err != nil || proposed.Namespace != "" && !receiver.Allows(proposed.Namespace) {
			warnings = append(warnings, fmt.Sprintf(
				"spec.notify[%d]: the receiver %q does not exist, is invalid or is not open to this namespace, so it is told nothing", i, rule.Receiver))
		}
	}
	return warnings
}

// policyChange is an update, a create (old is nil) or a delete (proposed is nil).
type policyChange struct {
	old, proposed *v1alpha1.DriftPolicy
}

// subject is the policy that is written or deleted.
func (c policyChange) subject() *v1alpha1.DriftPolicy {
	if c.proposed != nil {
		return c.proposed
	}
	return c.old
}

func (c policyChange) slips() field.ErrorList {
	old := cmp.Or(c.old, &v1alpha1.DriftPolicy{})
	return manifest.AppliedSlips(c.proposed,
		&v1alpha1.ClusterDriftPolicySpec{DriftPolicySpec: c.proposed.Spec}, &v1alpha1.ClusterDriftPolicySpec{DriftPolicySpec: old.Spec})
}

func (c policyChange) leavesSpecAlone() bool {
	return c.old != nil && equality.Semantic.DeepEqual(c.old.Spec, c.proposed.Spec)
}

// needsRight reports whether the policy's own spec takes the right to remediate.
// Suspending does not, so that anyone who can edit a policy can stop it.
func (c policyChange) needsRight() bool { return !c.onlySuspends() && c.proposed.Spec.AutoRemediates() }

func (c policyChange) onlySuspends() bool {
	if c.old == nil {
		return false
	}
	suspended := c.old.Spec
	suspended.Suspend = true
	return equality.Semantic.DeepEqual(suspended, c.proposed.Spec)
}

func (c policyChange) turnsOn() bool {
	return c.proposed.Spec.AutoRemediates() && (c.old == nil || !c.old.Spec.AutoRemediates())
}

// movesStacks reports whether a Stack could get another policy, or start or stop
// counting towards the limit. No other change needs anything read.
func (c policyChange) movesStacks() bool {
	return c.old == nil ||
		c.old.Spec.AutoRemediates() != c.proposed.Spec.AutoRemediates() ||
		c.old.Spec.Priority != c.proposed.Spec.Priority ||
		!equality.Semantic.DeepEqual(c.old.Spec.StackSelector, c.proposed.Spec.StackSelector)
}
