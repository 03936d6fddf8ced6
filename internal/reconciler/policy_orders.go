package reconciler

import (
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/standing"
	"plumbline.dev/plumbline/internal/text"
)

// order is a check to create, and the Pending ones that it takes the place of.
type order struct {
	check    *v1alpha1.DriftCheck
	replaces []*v1alpha1.DriftCheck
}

// orders decides which checks to create, for the Stack that has waited longest first.
func orders(facts *policyFacts, due *slot, now time.Time) []order {
	if facts.policy.Spec.Suspend {
		return nil
	}
	stacks := slices.Clone(facts.governed)
	slices.SortStableFunc(stacks, func(a, b governedStack) int { return a.view.Standing().Time.Compare(b.view.Standing().Time.Time) })

	var all []order
	for _, stack := range stacks {
		var next order
		switch {
		case !stack.DeletionTimestamp.IsZero():
		case due != nil:
			next = stack.orderFor(facts.policy, *due)
		case stack.needsCheckNow(facts.policy):
			next.check = stack.newCheck(facts.policy, stack.occasion(facts.policy), v1alpha1.ActionDetect, now)
		}
		if next.check != nil {
			all = append(all, next)
		}
	}
	return all
}

// orderFor is empty if the Stack already has its check for the slot, made or joined.
func (s governedStack) orderFor(policy *v1alpha1.DriftPolicy, due slot) order {
	action, at := v1alpha1.ActionDetect, due.time
	if !due.remediates.IsZero() {
		action, at = v1alpha1.ActionRemediate, due.remediates
	}
	var pending []*v1alpha1.DriftCheck
	for i := range s.checks {
		check := &s.checks[i]
		if check.Spec.Scheduled == nil || check.Spec.Scheduled.PolicyName != policy.Name {
			continue
		}
		started := check.Status.StartTime
		if action == v1alpha1.ActionDetect && (isQueued(check) || started != nil && !started.Time.Before(at)) {
			return order{}
		}
		if check.Spec.Action == action && !check.Spec.Scheduled.Time.Time.Before(at) {
			return order{}
		}
		if isQueued(check) {
			pending = append(pending, check)
		}
	}
	return order{s.newCheck(policy, at.UTC().Format("060102-1504"), action, at), pending}
}

// isQueued reports whether the check is Pending and has seen nothing yet.
func isQueued(check *v1alpha1.DriftCheck) bool {
	return check.Status.Phase == v1alpha1.PhasePending && check.Status.Result == "" && check.DeletionTimestamp.IsZero()
}

// needsCheckNow is true of a Ready Stack that this policy has not looked at, or
// whose drift, or reason for being skipped, a new deployment may have ended.
func (s governedStack) needsCheckNow(policy *v1alpha1.DriftPolicy) bool {
	underway := slices.ContainsFunc(s.checks, func(c v1alpha1.DriftCheck) bool { return !c.Ended() && !c.AwaitsApproval() })
	if underway || s.NotReady() != "" {
		return false
	}
	if s.view.Latest == nil || s.view.Lost() || s.view.Latest.Status.PolicyName != policy.Name {
		return true
	}
	known := s.view.Standing()
	return known.Deployment != s.Deployment() && (known.Drift != nil || known.Result == v1alpha1.ResultSkipped)
}

// occasion names a check that no slot asked for. It stays the same until such a check has ended.
func (s governedStack) occasion(policy *v1alpha1.DriftPolicy) string {
	parts := []string{string(policy.UID), s.Deployment(), strconv.FormatInt(standing.Sequence(s.view.Latest), 10)}
	for i := range s.checks {
		if check := &s.checks[i]; check.Ended() && check.Status.Standing == nil {
			parts = append(parts, check.Name)
		}
	}
	slices.Sort(parts)
	return text.Digest(10, parts...)
}

func (s governedStack) newCheck(policy *v1alpha1.DriftPolicy, suffix string, action v1alpha1.Action, at time.Time) *v1alpha1.DriftCheck {
	return &v1alpha1.DriftCheck{
		ObjectMeta: metav1.ObjectMeta{
			Name:            s.Name + "-" + suffix,
			Namespace:       s.Namespace,
			Labels:          map[string]string{v1alpha1.LabelStack: s.Name, v1alpha1.LabelPolicy: policy.Name},
			OwnerReferences: []metav1.OwnerReference{s.OwnerReference()},
		},
		Spec: v1alpha1.DriftCheckSpec{
			StackRef:  v1alpha1.StackReference{Name: s.Name},
			Action:    action,
			Scheduled: &v1alpha1.Scheduled{PolicyName: policy.Name, Time: metav1.NewTime(at)},
		},
	}
}
