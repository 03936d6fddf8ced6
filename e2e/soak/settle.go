package main

import (
	"fmt"
	"log"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// spareGoroutines allows for idle connections, which come and go.
const spareGoroutines = 5

// atRest is the leader with nothing to do.
type atRest struct {
	term       term
	goroutines int
}

// settle runs slots with no faults and no new drift, until Plumbline's word is
// the truth and nothing is left running.
func (s *soak) settle() atRest {
	deadline := time.Now().Add(s.patience)
	var roundBefore string
	for round := 1; s.ctx.Err() == nil; round++ {
		since := s.revision()
		slot := s.moveClock(0)
		var wrong *violation
		// A round is over when nothing has been open for a while. What is still wrong then gets another.
		for quiet := time.Now(); time.Since(quiet) < 4*time.Second && s.pause(250*time.Millisecond); {
			s.tend()
			s.catchUp()
			var open *violation
			s.ledger.locked(func() {
				open = s.ledger.stillOpen()
				wrong = s.ledger.untrue(since, slot)
			})
			if open != nil {
				quiet = time.Now()
				wrong = open
			}
			if wrong == nil {
				var resting atRest
				if resting, wrong = s.leftovers(); wrong == nil {
					log.Printf("settled in round %d, with %d goroutines", round, resting.goroutines)
					return resting
				}
				quiet = time.Now()
			}
			if time.Now().After(deadline) {
				s.fail(violated(wrong.invariant, "%s after the faults stopped, %s%s", s.patience, wrong.evidence, roundBefore))
			}
		}
		// The time may run out in the middle of a round, when all that shows is an open check.
		if wrong != nil {
			roundBefore = ". At the end of the round before, " + wrong.evidence
		}
	}
	return atRest{}
}

func (l *ledger) stillOpen() *violation {
	if open := l.findChecks(func(c *checkRecord) bool { return !c.Ended() }); len(open) > 0 {
		return violated(settles, "the check %s is still %q (%s)", open[0].Name, open[0].Status.Phase, open[0].Status.Message)
	}
	return l.stillOwed()
}

// untrue compares what Plumbline says, after the slot that came at the revision, with the cloud.
func (l *ledger) untrue(since int64, slot time.Time) *violation {
	for name, policy := range l.policies {
		if last := policy.Status.LastScheduleTime; last == nil || !last.Time.Equal(slot) {
			return violated(settles, "the policy %s has not recorded its slot", name)
		}
	}
	for _, name := range allStacks {
		stack := l.stacks[name]
		truth := metav1.ConditionFalse
		if !slices.ContainsFunc(stack.verdicts, func(v verdict) bool { return v.revision > since }) {
			return violated(settles, "the Stack %s was not checked for the slot", name)
		}
		for _, d := range stack.liveDrifts() {
			truth = metav1.ConditionTrue
			if !d.reported {
				return violated(settles, "no check of %s has reported %s", name, d)
			}
			if stack.mustEnd(d) {
				return violated(settles, "no check of %s has fixed or adopted %s", name, d)
			}
		}
		if said := condition(stack.stack); said.Status != truth {
			return violated(settles, "the Stack %s has DriftDetected=%s (%s), and the truth is %s", name, said.Status, said.Message, truth)
		}
		if wrong := stack.recordAtRest(); wrong != "" {
			return violated(recordTrue, "the StackDrift %s %s", name, wrong)
		}
	}
	if kept := l.findChecks(func(c *checkRecord) bool { return c.DeletionTimestamp != nil }); len(kept) > 0 {
		return violated(noLeak, "a finalizer keeps the deleted check %s", kept[0].Name)
	}
	return nil
}

func (s *soak) leftovers() (atRest, *violation) {
	for name, stack := range s.ledger.stacks {
		if locks := s.locks(name); len(locks) > 0 {
			return atRest{}, violated(noLeak, "the lock %s is held", locks[0])
		}
		if pids := processesOf(stack); len(pids) > 0 {
			return atRest{}, violated(noLeak, "the Stack %s has the process %.200s", name, commandOf(pids[0]))
		}
	}
	if open := s.traffic.streams(allStacks...); len(open) > 0 {
		return atRest{}, violated(noLeak, "an exec into %s is open", open[0].pod)
	}
	leader := *s.traffic.leader.Load()
	values, err := leader.replica.gauges("plumbline_checks_running", "plumbline_check_queue_depth", "go_goroutines")
	switch {
	case err != nil:
		return atRest{}, violated(settles, "the leader does not answer: %v", err)
	case values[0]+values[1] > 0:
		return atRest{}, violated(noLeak, "the pool has %d places taken and %d asked for", values[0], values[1])
	}
	return atRest{leader, values[2]}, nil
}

// compareGoroutines waits for the leader to be back at what it had before the second act.
func (s *soak) compareGoroutines(before atRest) {
	var now string
	for deadline := time.Now().Add(s.patience); time.Now().Before(deadline) && s.ctx.Err() == nil; s.pause(time.Second) {
		values, err := before.term.replica.gauges("go_goroutines")
		if err == nil && values[0] <= before.goroutines+spareGoroutines {
			return
		}
		now = fmt.Sprint(values, err)
	}
	s.fail(violated(noLeak, "the leader had %d goroutines at rest, and now has %s", before.goroutines, now))
}
