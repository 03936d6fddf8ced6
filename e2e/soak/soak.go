package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"plumbline.dev/plumbline/e2e/sandbox"
	"plumbline.dev/plumbline/e2e/sandbox/controlplane"
)

const pollInterval = 25 * time.Millisecond

// soak is one run. Its context ends with the first violation, or the first
// error of the soak's own, so that no step needs to pass either back.
type soak struct {
	options
	ctx  context.Context
	fail context.CancelCauseFunc

	box      *sandbox.Sandbox
	history  *controlplane.History
	ledger   *ledger
	traffic  *traffic
	replicas []*replica
	timeline *os.File
	// token is that of the one sender of change events.
	token string

	clock      sync.Mutex
	approvals  sync.Mutex
	claims     sync.Map // from a name to its *sync.Mutex
	background sync.WaitGroup
	// outages counts those that have begun and not ended, and lastOutage is when one last ended, in Unix time.
	outages, lastOutage atomic.Int64
}

func newSoak(ctx context.Context, o options) (*soak, error) {
	s := &soak{options: o, traffic: newTraffic()}
	s.ctx, s.fail = context.WithCancelCause(ctx)
	var err error
	if s.timeline, err = os.Create(filepath.Join(o.programs, "timeline.log")); err != nil {
		return nil, err
	}
	plugins := []string{filepath.Join(o.programs, "plugins")}
	s.box, err = sandbox.Start(ctx, sandbox.Options{Install: sandbox.Kustomize("e2e/soak/install"), PluginDirs: plugins})
	if err != nil {
		return nil, errors.Join(err, s.timeline.Close())
	}
	s.ledger = newLedger(s.box, log.New(s.timeline, "", log.Ltime|log.Lmicroseconds), s.fail)
	return s, nil
}

// play runs the cards in two acts. The leader lives through the second, so that what it leaks adds up.
func (s *soak) play(cards []card) error {
	if err := errors.Join(s.followHistory(), s.startReplicas()); err != nil {
		return err
	}
	_, err := s.box.Run(s.ctx, "kubectl", "apply", "--filename", "config/ttl/ttl_role.yaml", "--filename", "config/ttl/ttl_admission.yaml")
	s.must(err)
	defer s.startReceiver().Close()
	s.addSender()
	s.populate()
	s.background.Go(s.keepThrowaways)
	s.background.Go(s.watchFiles)

	deadly, survivable := divide(cards)
	s.act(deadly)
	s.auditLogs()
	before := s.settle()
	for range 3 {
		s.act(survivable)
		after := s.settle()
		if s.ctx.Err() != nil {
			return context.Cause(s.ctx)
		}
		if after.term == before.term {
			s.compareGoroutines(before)
			s.outliveThrowaway()
			s.auditLogs()
			return errors.Join(context.Cause(s.ctx), s.ledger.enoughHappened(cards))
		}
		log.Print("the leader lost its lease in the second act, which is played again")
		before = after
	}
	return errors.New("no leader kept its lease through the second act: the machine is too busy to look for leaks")
}

// finish keeps the logs and stops everything.
func (s *soak) finish(result error) error {
	s.fail(result)
	s.background.Wait()
	errs := []error{result, s.timeline.Close()}
	standIns, err := os.ReadFile(s.box.LogFile("stand-ins"))
	for name, content := range map[string][]byte{"stand-ins.log": standIns, "managers.log": s.managerLogs()} {
		errs = append(errs, os.WriteFile(filepath.Join(s.programs, name), content, 0o600))
	}
	errs = append(errs, err, s.box.Stop())
	s.killLeaked()
	for _, r := range s.replicas {
		r.wire.CloseClientConnections()
		r.wire.Close()
	}
	return errors.Join(errs...)
}

func (s *soak) followHistory() (err error) {
	if s.history, err = s.box.ControlPlane.History(); err != nil {
		return err
	}
	from := s.revision() + 1
	decode := decoder(s.box.Client.Scheme())
	s.background.Go(func() {
		s.fail(fmt.Errorf("following etcd: %w", s.history.Follow(s.ctx, from, func(change controlplane.Change) error {
			object, err := decode(change)
			s.ledger.locked(func() { s.ledger.enter(change.Revision, object, change.Deleted) })
			return err
		})))
	})
	return nil
}

func (s *soak) managerLogs() (all []byte) {
	for _, r := range s.replicas {
		content, err := os.ReadFile(r.manager.LogFile)
		s.must(err)
		all = append(all, content...)
	}
	return all
}

var crashed = regexp.MustCompile(`^panic:|^fatal error:|^WARNING: DATA RACE|Observed a panic`)

// auditLogs finds the crashes that a restart has covered up.
func (s *soak) auditLogs() {
	for line := range strings.Lines(string(s.managerLogs())) {
		if crashed.MatchString(line) {
			s.fail(violated(noCrash, "the manager logged: %.300s", line))
		}
	}
}

func (s *soak) must(err error) {
	if err != nil {
		s.fail(fmt.Errorf("the soak itself: %w", err))
	}
}

func (s *soak) revision() int64 {
	revision, err := s.history.Revision(s.ctx)
	s.must(err)
	return revision
}

// catchUp returns once the ledger holds every write made so far.
func (s *soak) catchUp() {
	revision := s.revision()
	if !s.await(s.patience, func() bool { return s.ledger.revision >= revision }) {
		s.must(errors.New("the ledger has fallen behind etcd"))
	}
}

// pause reports whether the soak goes on.
func (s *soak) pause(d time.Duration) bool {
	select {
	case <-s.ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// await reports whether a condition, which may read the ledger, came to hold in time.
func (s *soak) await(limit time.Duration, condition func() bool) (holds bool) {
	for deadline := time.Now().Add(limit); ; {
		s.ledger.locked(func() { holds = condition() })
		if holds || time.Now().After(deadline) || !s.pause(pollInterval) {
			return holds
		}
	}
}

// persist retries a request, since the API server or the webhook may be away.
func (s *soak) persist(request func() error) {
	for deadline := time.Now().Add(s.patience); ; {
		err := request()
		if err == nil || time.Now().After(deadline) || !s.pause(200*time.Millisecond) {
			s.must(err)
			return
		}
	}
}

// claim keeps other faults that name the same thing away, until it is released.
func (s *soak) claim(name string) (release func()) {
	stored, _ := s.claims.LoadOrStore(name, &sync.Mutex{})
	mu := stored.(*sync.Mutex)
	mu.Lock()
	return mu.Unlock
}
