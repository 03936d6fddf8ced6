package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

const (
	// aimingTime is how long a fault waits for the moment that it is meant for.
	aimingTime = 15 * time.Second
	// Faults are held back until checks and fixes have got through. Left alone, they would stop nearly every fix.
	faultsPerCheck, faultsPerFix, faultsPerReplacement = 4, 20, 150
	faultsAtOnce                                       = 5
)

// landing is what became of a fault.
type landing int

const (
	missed  landing = iota // there was nothing to hit, and it does not count
	landed                 // it struck, though not at the moment that it was meant for
	midWork                // it struck a run or a fix in progress
)

func struck(inTheMiddle bool) landing {
	if inTheMiddle {
		return midWork
	}
	return landed
}

// fault is a kind of fault. A deck has weight cards of it.
type fault struct {
	name   string
	weight int
	strike func(*soak, *rand.Rand) landing
	// deadly faults end the leader.
	deadly bool
}

// The weights add up to 50, so every 50 faults have each kind.
var faults = []fault{
	{"kill-leader", 4, (*soak).killLeader, true},
	{"restart-api", 1, (*soak).restartAPIServer, true},
	{"lose-answer", 3, (*soak).loseAnswer, false},
	{"lag-cache", 3, (*soak).lagCache, false},
	{"cut-exec", 4, (*soak).cutExec, false},
	{"move-clock", 3, (*soak).jumpClock, false},
	{"stale-condition", 3, (*soak).writeStaleCondition, false},
	{"delete-policy", 2, (*soak).deletePolicy, false},
	{"delete-check", 4, (*soak).deleteCheck, false},
	{"delete-stackdrift", 1, (*soak).deleteStackDrift, false},
	{"roll-pod", 3, (*soak).rollPod, false},
	{"deploy", 3, (*soak).deploy, false},
	{"cut-hung-exec", 1, (*soak).cutHungExec, false},
	{"kill-runner", 1, (*soak).killRunner, false},
	{"fail-reads", 1, (*soak).failReads, false},
	{"roll-pod-in-fix", 1, (*soak).rollPodInFix, false},
	{"fail-fix", 1, (*soak).failFix, false},
	{"hold", 3, (*soak).hold, false},
	{"hold-waiting-fix", 1, (*soak).holdWaitingFix, false},
	{"lower-limit", 1, (*soak).lowerLimit, false},
	{"stale-approval", 1, (*soak).approveStalePlan, false},
	{"lose-event", 1, (*soak).loseEvent, false},
	{"repeat-event", 1, (*soak).repeatEvent, false},
	{"late-event", 1, (*soak).lateEvent, false},
	{"forge-event", 1, (*soak).forgeEvent, false},
	{"block-deployment", 1, (*soak).blockDeployment, false},
}

// card is one fault, with the seed of its own choices.
type card struct {
	fault
	seed uint64
}

// deal shuffles one deck after another, until there are count cards.
func deal(seed uint64, count int, only []string) ([]card, error) {
	var deck []fault
	for _, f := range faults {
		if len(only) == 0 || slices.Contains(only, f.name) {
			deck = append(deck, slices.Repeat([]fault{f}, f.weight)...)
		}
	}
	for _, name := range only {
		if !slices.ContainsFunc(deck, func(f fault) bool { return f.name == name }) {
			return nil, fmt.Errorf("there is no fault %q: docs/soak.md lists them", name)
		}
	}
	if count < 1 {
		return nil, fmt.Errorf("a soak of %d faults would show nothing", count)
	}
	random := rand.New(rand.NewPCG(seed, 0))
	var cards []card
	for len(cards) < count {
		for _, i := range random.Perm(len(deck)) {
			cards = append(cards, card{deck[i], random.Uint64()})
		}
	}
	return cards[:count], nil
}

// divide keeps the last fifth of the cards that the leader survives for the second act.
func divide(cards []card) (first, second []card) {
	for _, c := range slices.Backward(cards) {
		if !c.deadly && len(second) < len(cards)/5 {
			second = append(second, c)
		} else {
			first = append(first, c)
		}
	}
	slices.Reverse(first)
	slices.Reverse(second)
	return first, second
}

// act plays the cards, a few at once, while drift goes on. Each fault undoes itself before it returns.
func (s *soak) act(cards []card) {
	if s.ctx.Err() != nil {
		return
	}
	var workload, players sync.WaitGroup
	done := make(chan struct{})
	next := make(chan card)
	unplayed := make(chan card, len(cards))
	workload.Go(func() { s.keepBusy(done) })
	for range faultsAtOnce {
		players.Go(func() {
			for c := range next {
				if !s.playCard(c) {
					unplayed <- c
				}
			}
		})
	}
	for _, c := range cards {
		if !s.await(s.patience, s.ledger.keptUp) {
			s.fail(violated(settles, "checks or fixes have not got through in %s, with no new fault", s.patience))
			break
		}
		next <- c
	}
	close(next)
	players.Wait()
	close(unplayed)
	// The other faults can keep the work that one aims at from ever coming about.
	for c := range unplayed {
		// If one finds no work even by itself, the run has failed, and settling will say why.
		if !s.playCard(c) {
			break
		}
	}
	close(done)
	workload.Wait()
}

func (l *ledger) keptUp() bool {
	landed := sum(l.landed)
	return l.work[checksRead] >= landed/faultsPerCheck && l.work[fixesHealed] >= landed/faultsPerFix &&
		l.work[replacements] >= landed/faultsPerReplacement
}

func (s *soak) playCard(c card) (landed bool) {
	random := rand.New(rand.NewPCG(c.seed, 0))
	l := s.ledger
	readBefore := s.checksRead()
	for deadline := time.Now().Add(s.patience); s.ctx.Err() == nil && time.Now().Before(deadline); {
		l.log.Printf("FAULT %s begins", c.name)
		result := c.strike(s, random)
		l.log.Printf("FAULT %s ends: %s", c.name, [...]string{"missed", "landed", "landed mid-work"}[result])
		if result == missed {
			continue
		}
		l.locked(func() {
			if l.landed[c.name]++; result == midWork {
				l.aimed[c.name]++
			}
			if total := sum(l.landed); total%25 == 0 {
				log.Printf("%d faults, %d checks, %d fixes", total, l.work[checksRead], l.work[fixesHealed])
			}
		})
		return true
	}
	if s.checksRead() == readBefore {
		s.fail(violated(settles, "no check has read its Stack in %s", s.patience))
	}
	return false
}

func (s *soak) checksRead() (count int) {
	s.ledger.locked(func() { count = s.ledger.work[checksRead] })
	return count
}
