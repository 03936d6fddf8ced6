package main

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"time"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/e2e/sandbox/operator"
	"plumbline.dev/plumbline/e2e/testprovider/cloud"
)

// drift is one change that the soak made behind Pulumi's back.
type drift struct {
	resource, id string
	// value is used for no other drift. It is empty if the resource was deleted.
	value string
	// It was in place by the revision since, and gone by until, which is 0 before that is noticed.
	since, until int64
	reported     bool
}

func (d *drift) String() string {
	return fmt.Sprintf("the drift of %s to %q, made at revision %d", d.resource, d.value, d.since)
}

func (d *drift) isAmong(findings []v1alpha1.Finding) bool {
	return slices.ContainsFunc(findings, func(f v1alpha1.Finding) bool { return f.Name == d.resource && f.Actual == d.value })
}

// liveDrifts asks the cloud which drifts are still there.
func (r *stackRecord) liveDrifts() (live []*drift) {
	for _, d := range r.drifts {
		if d.until != 0 {
			continue
		}
		properties, err := r.cloud.Load(d.id)
		if d.value == "" && errors.Is(err, fs.ErrNotExist) || properties[driftedProperty] == d.value {
			live = append(live, d)
		}
	}
	return live
}

// mustHeal reports whether Plumbline is to undo the drift, once the faults have stopped.
func (r *stackRecord) mustHeal(d *drift) bool {
	return slices.Contains(fixingStacks[:usualLimit], r.name) && d.resource != excluded
}

// keepBusy introduces drift, and moves on to the next slot whenever the pool runs dry.
func (s *soak) keepBusy(done <-chan struct{}) {
	random := rand.New(rand.NewPCG(s.seed, 1))
	for s.pause(time.Second) {
		select {
		case <-done:
			return
		default:
		}
		stack := s.ledger.stacks[pick(random, allStacks)]
		resource := pick(random, []string{"net", "net", "net", "db", "db", "db", excluded})
		// A creation that is killed half way needs a person, so only what nothing fixes is deleted.
		deletes := stack.policy == watching && random.IntN(4) == 0
		var idle bool
		s.ledger.locked(func() {
			s.meddle(stack, resource, deletes)
			idle = len(s.ledger.findChecks(func(c *checkRecord) bool { return !c.Ended() && c.Status.WaitingSince == nil })) <= 1
		})
		if idle {
			s.moveClock(0)
		}
		s.retryDeployments()
	}
}

// meddle undoes the Stack's reported drift that no fix will, or else has the resource drift. It needs the ledger's lock.
func (s *soak) meddle(stack *stackRecord, resource string, deletes bool) {
	undone := false
	for _, d := range stack.liveDrifts() {
		if d.reported && !stack.mustHeal(d) {
			s.must(stack.cloud.Store(d.id, cloud.Properties{driftedProperty: declaredValue}))
			s.ledger.note("undid, in %s, %s", stack.name, d)
			undone = true
		}
	}
	if !undone {
		s.introduce(stack, resource, deletes)
	}
}

// introduce has the resource drift, unless it already does. It needs the ledger's lock.
func (s *soak) introduce(stack *stackRecord, resource string, deletes bool) {
	live := stack.liveDrifts()
	now := s.revision()
	for _, d := range stack.drifts {
		if d.until == 0 && !slices.Contains(live, d) {
			d.until = now
		}
	}
	if slices.ContainsFunc(live, func(d *drift) bool { return d.resource == resource }) {
		return
	}
	id, err := stack.cloud.ID(resource)
	s.must(err)
	d := &drift{resource: resource, id: id}
	if deletes {
		s.must(stack.cloud.Remove(id))
	} else {
		d.value = "drift-" + unique()
		s.must(stack.cloud.Store(id, cloud.Properties{driftedProperty: d.value}))
	}
	d.since = s.revision()
	stack.drifts = append(stack.drifts, d)
	s.ledger.work[driftsMade]++
	s.ledger.note("introduced, in %s, %s", stack.name, d)
}

// retryDeployments spares the soak PKO's minutes of backing off after a deployment that a fault has failed.
func (s *soak) retryDeployments() {
	for name, record := range s.ledger.stacks {
		var stack *operator.Stack
		s.ledger.locked(func() { stack = record.stack })
		last := stack.Status.LastUpdate
		if last.State == "failed" && stack.Status.CurrentUpdate == nil && last.ReconcileRequest == stack.Annotations[operator.ReconcileRequestAnnotation] {
			s.requestDeployment(name)
		}
	}
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }
