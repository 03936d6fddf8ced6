package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"plumbline.dev/plumbline/api/v1alpha1"
)

const (
	history = 10
	// baselineStacks is the size of the fleet that the larger ones are compared with.
	baselineStacks = 500
	// quietWindow is longer than the manager ever holds back a policy's status.
	quietWindow = 35 * time.Second
)

// shape has policies per namespace, and stacks per policy.
type shape struct {
	namespaces, policies, stacks int
	// cluster has one ClusterDriftPolicy govern them all.
	cluster bool
}

type perCheck struct{ cpu, requests float64 }

// rounds is the scenario of one slot for every Stack, the quiet after it, and a restart.
func rounds(s shape) func(*bench, context.Context) error {
	var tenants []tenant
	for i := range s.namespaces {
		tenants = append(tenants, tenant{
			namespace: fmt.Sprintf("tenant-%02d", i), policies: s.policies, stacks: s.stacks, history: history,
			cluster: s.cluster, first: i * s.policies * s.stacks,
		})
	}
	return func(b *bench, ctx context.Context) error {
		return b.withCluster(ctx, tenants, 0, func(c *cluster) error {
			for _, step := range []func(context.Context, *cluster) error{
				b.round, b.quiet, b.newPolicy, b.memory, b.lists, b.restart,
			} {
				if err := step(ctx, c); err != nil {
					return err
				}
			}
			return nil
		})
	}
}

// reading is the meters at one moment.
type reading struct {
	cpu   float64
	calls calls
}

func (c *cluster) read(ctx context.Context) (reading, error) {
	cpu, cpuErr := cpuSeconds(c.Manager.PID())
	counts, err := countCalls(ctx, c.ControlPlane.Config)
	return reading{cpu, counts}, errors.Join(cpuErr, err)
}

// nextSlot puts every policy on one slot, and returns shortly before it with the manager at rest.
func (c *cluster) nextSlot(ctx context.Context) (time.Time, error) {
	// Each policy takes a write, and the manager then looks at each of its Stacks again.
	lead := 10*time.Second + time.Duration(c.policies)*40*time.Millisecond + time.Duration(c.stacks)*4*time.Millisecond
	slot := time.Now().Add(lead + time.Minute).Truncate(time.Minute)
	if err := errors.Join(c.schedule(ctx, dailyAt(slot)), c.awaitRest(ctx)); err != nil {
		return slot, err
	}
	if time.Until(slot) < 2*time.Second {
		return slot, errors.New(
			"the slot came before the policies were ready for it: the machine is too busy to measure on")
	}
	return slot, pause(ctx, time.Until(slot)-2*time.Second)
}

func (b *bench) round(ctx context.Context, c *cluster) error {
	slot, err := c.nextSlot(ctx)
	if err != nil {
		return err
	}
	before, err := c.read(ctx)
	if err != nil {
		return err
	}
	stopProbing, err := probeWebhook(ctx, c, slot)
	if err != nil {
		return err
	}
	go b.profile(ctx, c, "cpu", "profile?seconds=30")
	err = await(ctx, "every Stack's run", 250*time.Millisecond, func(context.Context) (bool, error) {
		started := len(c.node.runsSince(slot))
		if started == 0 && time.Since(slot) > time.Minute {
			return false, errors.New("none has begun, a minute after the slot")
		}
		return started >= c.stacks, c.Manager.Crash()
	})
	latencies, probeErr := stopProbing()
	if err := errors.Join(err, probeErr); err != nil {
		return err
	}
	if err := c.awaitResults(ctx, slot); err != nil {
		return err
	}
	after, err := c.read(ctx)
	if err != nil {
		return err
	}

	runs := c.node.runsSince(slot)
	made := after.calls.since(before.calls)
	checks := float64(c.stacks)
	cost := perCheck{cpu: (after.cpu - before.cpu) / checks, requests: made.sum(anyCall) / checks}
	b.report("Stacks that ran", float64(len(turns(runs))), "", exactly(checks))
	b.report("runs", float64(len(runs)), "", exactly(checks))
	b.report("from the slot to the first run", runs[0].began.Sub(slot).Seconds(), "s", under(1))
	b.report("from the slot to the last run", runs[len(runs)-1].began.Sub(slot).Seconds(), "s", noTarget)
	b.report("webhook latency, median", 1000*median(latencies), "ms", noTarget)
	b.report(fmt.Sprintf("webhook latency, 99th percentile of %d", len(latencies)),
		1000*percentile(latencies, 99), "ms", under(50))
	b.report("API writes per check", made.sum(call.writes)/checks, "", atMost(8))
	b.report("API requests per check", cost.requests, "", noTarget)
	made.print(checks)
	b.report("CPU time per check", 1000*cost.cpu, "ms", noTarget)
	switch {
	case c.stacks == baselineStacks:
		b.baseline = &cost
	case b.baseline != nil:
		b.report("CPU time per check, against 500 Stacks", cost.cpu/b.baseline.cpu, "times", atMost(1.2))
		b.report("API requests per check, against 500 Stacks", cost.requests/b.baseline.requests, "times", atMost(1.2))
	default:
		fmt.Println("  (add the scenario fleet-500 to compare these with it)")
	}
	return nil
}

// turns counts the runs of each Stack.
func turns(runs []run) map[string]int {
	counts := map[string]int{}
	for _, r := range runs {
		counts[r.namespace+"/"+r.stack]++
	}
	return counts
}

// awaitResults returns once every policy shows the round, and fails if one shows a wrong result.
func (c *cluster) awaitResults(ctx context.Context, slot time.Time) error {
	return await(ctx, "the policies to show the round", time.Millisecond, func(ctx context.Context) (bool, error) {
		if err := c.awaitRest(ctx); err != nil {
			return false, err
		}
		policies, err := c.listPolicies(ctx)
		if err != nil {
			return false, err
		}
		var inSync, drifted int
		for _, policy := range policies {
			if slices.ContainsFunc(policy.Status.Stacks, func(s v1alpha1.StackSummary) bool {
				return s.LastCheckTime.Time.Before(slot)
			}) {
				return false, nil
			}
			inSync = inSync + int(policy.Status.Summary.InSync)
			drifted = drifted + int(policy.Status.Summary.Drifted)
		}
		if drifted != c.stacks/20 || inSync != c.stacks-drifted {
			return false, fmt.Errorf(
				"of %d Stacks, a twentieth of them drifted, the policies show %d in sync and %d drifted",
				c.stacks, inSync, drifted)
		}
		return true, nil
	})
}

func (b *bench) quiet(ctx context.Context, c *cluster) error {
	before, err := c.read(ctx)
	if err := errors.Join(err, pause(ctx, quietWindow)); err != nil {
		return err
	}
	after, err := c.read(ctx)
	b.report(fmt.Sprintf("writes between slots, in %s", quietWindow),
		after.calls.since(before.calls).sum(call.writes), "", exactly(0))
	return err
}

// memory has the manager scraped first, since a series for every Stack takes memory too.
func (b *bench) memory(ctx context.Context, c *cluster) error {
	if _, err := fetch(ctx, http.DefaultClient, c.metricsURL()); err != nil {
		return err
	}
	peak, err := peakMemory(c.Manager.PID())
	b.report("manager's peak resident memory", peak, "MiB", under(250))
	b.profile(ctx, c, "heap", "heap?gc=1")
	return err
}

func (b *bench) restart(ctx context.Context, c *cluster) error {
	before, err := c.read(ctx)
	if err != nil {
		return err
	}
	began := time.Now()
	if err := c.Manager.Restart(ctx); err != nil {
		return err
	}
	if err := c.awaitStart(ctx); err != nil {
		return err
	}
	took := time.Since(began)
	after, err := c.read(ctx)
	b.report("checks caused by a restart", after.calls.since(before.calls).sum(call.createsCheck), "", exactly(0))
	b.report("runs caused by a restart", float64(len(c.node.runsSince(began))), "", exactly(0))
	b.report("CPU time of a restart", after.cpu, "s", noTarget)
	b.report("from a restart to rest", took.Seconds(), "s", noTarget)
	return err
}
