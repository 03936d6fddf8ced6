package main

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/e2e/sandbox/operator"
)

// tend does what is left to people: it approves plans, asks for adoptions and retries deployments.
func (s *soak) tend() {
	s.approvePlans()
	s.requestAdoptions()
	s.retryDeployments()
}

// approvePlans approves every plan that waits, unless a fault has claimed them.
func (s *soak) approvePlans() {
	if !s.approvals.TryLock() {
		return
	}
	defer s.approvals.Unlock()
	var waiting []*v1alpha1.DriftCheck
	s.ledger.locked(func() {
		for _, record := range s.ledger.findChecks(func(c *checkRecord) bool { return c.AwaitsApproval() }) {
			waiting = append(waiting, record.DriftCheck)
		}
	})
	for _, check := range waiting {
		s.approve(check)
	}
}

// approve reports whether the approval was stored. The webhook may be away, and refuses a plan that has changed.
func (s *soak) approve(check *v1alpha1.DriftCheck) bool {
	body := fmt.Appendf(nil, `{"spec": {"approvedPlan": %q}}`, check.Status.Remediation.PlanDigest)
	err := s.box.Client.Patch(s.ctx, &v1alpha1.DriftCheck{ObjectMeta: named(check.Name)}, client.RawPatch(types.MergePatchType, body))
	s.ledger.log.Printf("approved the plan of %s, with the error %.200v", check.Name, err)
	return err == nil
}

// requestAdoptions gives each Stack with reported drift to adopt one adoption at a time.
func (s *soak) requestAdoptions() {
	s.catchUp()
	for name, stack := range s.ledger.stacks {
		var due bool
		s.ledger.locked(func() {
			due = slices.ContainsFunc(stack.liveDrifts(), func(d *drift) bool { return d.resource == adopted && d.reported }) &&
				len(s.ledger.findChecks(func(c *checkRecord) bool { return c.stack() == name && c.adopts() && !c.Ended() })) == 0
		})
		if due {
			s.checkNow(name, v1alpha1.ActionAdopt)
		}
	}
}

// retryDeployments spares the soak PKO's minutes of backing off after a deployment that a fault has failed.
func (s *soak) retryDeployments() {
	for name, record := range s.ledger.stacks {
		var stack *operator.Stack
		s.ledger.locked(func() { stack = record.stack })
		last := stack.Status.LastUpdate
		answered := last.ReconcileRequest == stack.Annotations[operator.ReconcileRequestAnnotation]
		if last.State == "failed" && stack.Status.CurrentUpdate == nil && answered {
			s.requestDeployment(name)
		}
	}
}
