// Command bench measures Plumbline against its targets, and fails if one is missed.
// docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"plumbline.dev/plumbline/e2e/sandbox/tools"
)

const scenarioLimit = 20 * time.Minute

// bench is one run of some scenarios.
type bench struct {
	checkout tools.Checkout
	profiles string
	dryRun   bool
	misses   []string
	// baseline is what a check costs in the small fleet, once that has been measured.
	baseline *perCheck
	// baselineLists has the seconds that each list of Stacks takes in the small fleet, likewise.
	baselineLists map[string]float64
}

type scenario struct {
	name, about string
	run         func(*bench, context.Context) error
}

var scenarios = slices.Concat(sandboxScenarios, fleetScenarios)

// sandboxScenarios have a few Stacks.
var sandboxScenarios = []scenario{
	{"cost-default", "one check, real Pulumi, the provider's default rate limit", (*bench).costAtDefaultRate},
	{"cost-lifted", "one check, real Pulumi, the rate limit lifted on both sides", (*bench).costAtLiftedRate},
	{"cost-release", "one check of a Helm Release of 100 objects, real Pulumi", (*bench).releaseCost},
	{"cost-workspace", "one check in a short-lived Workspace and in a warm one, real Pulumi", (*bench).workspaceCost},
	{"cost-memory", "the runner on 2,000 resources, real Pulumi", (*bench).runnerMemory},
	{"cost-changes", "the runner on up to 5,000 changes of one object, and cancelling it, real Pulumi", (*bench).changesCost},
	{"gate", "what the deployment gate adds for a Stack that has no hold", (*bench).gateDelay},
	{"events-edit", "from an edit to the Stack's condition, on 200 resources, real Pulumi", (*bench).editToCondition},
	{"events-write", "what the webhook for changes adds to a write of a managed object", (*bench).writeDelay},
}

// fleetScenarios have hundreds of Stacks or more, and so need a current etcd.
var fleetScenarios = []scenario{
	{
		"fleet-500", "500 Stacks, 50 policies, 5 namespaces; canned reports",
		rounds(shape{namespaces: 5, policies: 10, stacks: 10}),
	},
	{
		"fleet-5000", "5,000 Stacks, 500 policies, 50 namespaces; canned reports",
		rounds(shape{namespaces: 50, policies: 10, stacks: 10}),
	},
	{
		"fleet-one-policy", "5,000 Stacks under one policy; canned reports",
		rounds(shape{namespaces: 1, policies: 1, stacks: 5000}),
	},
	{
		"fleet-cluster", "5,000 Stacks in 500 namespaces, under one ClusterDriftPolicy; canned reports",
		rounds(shape{namespaces: 500, policies: 1, stacks: 10, cluster: true}),
	},
	{"events-fleet", "change events at 5,000 Stacks of 200 resources; canned reports", (*bench).eventsInFleet},
	{"backlog", "4,000 slow Stacks beside 10, both due every minute; canned reports", (*bench).backlog},
}

func main() {
	b := &bench{baselineLists: map[string]float64{}}
	flag.StringVar(&b.profiles, "profiles", "", "Folder for the manager's CPU and heap profiles from each fleet.")
	flag.BoolVar(&b.dryRun, "dry-run", false, "Only see that the scenarios can run here.")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Usage: bench [-dry-run] [-profiles DIR] [SCENARIO | cost | events | fleet]...")
		for _, s := range scenarios {
			fmt.Fprintf(os.Stderr, "  %-18s %s\n", s.name, s.about)
		}
	}
	flag.Parse()
	if err := b.run(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(names []string) (err error) {
	chosen, err := choose(names)
	if err != nil {
		flag.Usage()
		return err
	}
	if runtime.GOOS != "linux" {
		return errors.New("it reads CPU time and memory from /proc, so it needs Linux")
	}
	if b.checkout, err = tools.Find(); err != nil {
		return err
	}
	if fleets := picked(fleetScenarios, names); len(fleets) > 0 {
		if err := requireCurrentEtcd(b.checkout); err != nil {
			return err
		}
	}
	if b.dryRun {
		return nil
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	for _, s := range chosen {
		fmt.Printf("\n%s: %s (%d cores, load %s)\n", s.name, s.about, runtime.NumCPU(), loadAverage())
		limited, cancel := context.WithTimeout(ctx, scenarioLimit)
		began := time.Now()
		err := s.run(b, limited)
		cancel()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			fmt.Println("  FAILED:", err)
			b.misses = append(b.misses, s.name+" did not finish")
		}
		fmt.Printf("  took %s, load %s\n", time.Since(began).Round(time.Second), loadAverage())
	}
	if len(b.misses) > 0 {
		return fmt.Errorf("targets missed: %s", strings.Join(b.misses, "; "))
	}
	return nil
}

func choose(names []string) ([]scenario, error) {
	for _, name := range names {
		if !slices.ContainsFunc(scenarios, func(s scenario) bool { return picks(name, s) }) {
			return nil, fmt.Errorf("there is no scenario %q", name)
		}
	}
	return picked(scenarios, names), nil
}

// picked gives the scenarios that the names pick. No name picks them all.
func picked(from []scenario, names []string) []scenario {
	if len(names) == 0 {
		return from
	}
	return slices.DeleteFunc(slices.Clone(from), func(s scenario) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return picks(name, s) })
	})
}

func picks(name string, s scenario) bool { return strings.HasPrefix(s.name+"-", name+"-") }

// await polls until done says so.
func await(ctx context.Context, what string, every time.Duration, done wait.ConditionWithContextFunc) error {
	if err := wait.PollUntilContextCancel(ctx, every, true, done); err != nil {
		return fmt.Errorf("waiting for %s: %w", what, err)
	}
	return nil
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
