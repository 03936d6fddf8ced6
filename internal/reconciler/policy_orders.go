package reconciler

import (
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/stackdrift"
	"plumbline.dev/plumbline/internal/text"
)

// order is a check to create, and the Pending ones that it takes the place of.
type order struct {
	stack    *pko.Stack
	suffix   string
	action   v1alpha1.Action
	at       time.Time
	replaces []v1alpha1.DriftCheck
}

func (o *order) check(policy *v1alpha1.DriftPolicy) *v1alpha1.DriftCheck {
	return &v1alpha1.DriftCheck{
		ObjectMeta: metav1.ObjectMeta{
			Name:            o.stack.Name + "-" + o.suffix,
			Namespace:       o.stack.Namespace,
			Labels:          map[string]string{v1alpha1.LabelStack: o.stack.Name, v1alpha1.LabelPolicy: policy.Name},
			OwnerReferences: []metav1.OwnerReference{o.stack.OwnerReference()},
		},
		Spec: v1alpha1.DriftCheckSpec{
			StackRef:  v1alpha1.StackReference{Name: o.stack.Name},
			Action:    o.action,
			Scheduled: &v1alpha1.Scheduled{PolicyName: policy.Name, Time: metav1.NewTime(o.at)},
		},
	}
}

// orders lists the checks to create, for the Stack that has waited longest first.
func (f *policyFacts) orders() []*order {
	waiting := slices.DeleteFunc(slices.Clone(f.governed), func(a account) bool { return a.order == nil })
	slices.SortStableFunc(waiting, func(a, b account) int { return a.lookedAt.Compare(b.lookedAt) })
	all := make([]*order, len(waiting))
	for i := range waiting {
		all[i] = waiting[i].order
	}
	return all
}

// order decides which check the Stack needs now, if any.
func (s governedStack) order(policy *v1alpha1.DriftPolicy, due *slot, now time.Time) *order {
	switch {
	case policy.Spec.Suspend, !s.DeletionTimestamp.IsZero():
		return nil
	case due != nil:
		return s.orderFor(policy, *due)
	case s.needsCheckNow(policy):
		return &order{stack: s.Stack, suffix: s.unscheduledSuffix(policy), action: v1alpha1.ActionDetect, at: now}
	}
	return nil
}

// orderFor is nil if the Stack already has its check for the slot, made or joined.
func (s governedStack) orderFor(policy *v1alpha1.DriftPolicy, due slot) *order {
	action, at := v1alpha1.ActionDetect, due.time
	if !due.remediates.IsZero() {
		action, at = v1alpha1.ActionRemediate, due.remediates
	}
	var pending []v1alpha1.DriftCheck
	for i := range s.checks {
		check := &s.checks[i]
		if check.Spec.Scheduled == nil || check.Spec.Scheduled.PolicyName != policy.Name {
			continue
		}
		started := check.Status.StartTime
		if action == v1alpha1.ActionDetect && (isQueued(check) || started != nil && !started.Time.Before(at)) {
			return nil
		}
		if check.Spec.Action == action && !check.Spec.Scheduled.Time.Time.Before(at) {
			return nil
		}
		if isQueued(check) {
			pending = append(pending, *check.DeepCopy())
		}
	}
	return &order{s.Stack, at.UTC().Format("060102-1504"), action, at, pending}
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

// unscheduledSuffix names a check that no slot asked for. It stays the same until such a check has ended.
func (s governedStack) unscheduledSuffix(policy *v1alpha1.DriftPolicy) string {
	parts := []string{string(policy.UID), s.Deployment(), strconv.FormatInt(stackdrift.Sequence(s.view.Latest), 10)}
	for i := range s.checks {
		if check := &s.checks[i]; check.Ended() && check.Status.Standing == nil {
			parts = append(parts, check.Name)
		}
	}
	slices.Sort(parts)
	return text.Digest(10, parts...)
}
