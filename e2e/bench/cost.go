package main

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/e2e/sandbox"
)

// The ways to look for drift.
const (
	bare      = "refresh --preview-only"
	inCluster = "a DriftCheck"
	local     = "check --dir"
	upRefresh = "up --refresh"
)

// comparison bounds the time of one way by that of another.
type comparison struct {
	way, against string
	want         target
}

// trial times some ways on a Stack of one size.
type trial struct {
	resources, repeats int
	ways               []string
	comparisons        []comparison
}

var trials = []trial{
	{
		5, 15, []string{bare, inCluster, local},
		[]comparison{{inCluster, bare, atMost(1.25)}, {local, bare, atMost(1.10)}},
	},
	{
		200, 5, []string{bare, inCluster, upRefresh},
		[]comparison{{inCluster, bare, atMost(1.05)}, {inCluster, upRefresh, atMost(0.85)}},
	},
}

func (b *bench) costAtDefaultRate(ctx context.Context) error { return b.cost(ctx, nil) }
func (b *bench) costAtLiftedRate(ctx context.Context) error  { return b.cost(ctx, liftedRate) }

// cost holds only the default rate to the targets.
func (b *bench) cost(ctx context.Context, rate map[string]string) error {
	return b.withSandbox(ctx, func(box *sandbox.Sandbox) error {
		for _, t := range trials {
			stack, err := deploy(ctx, box, t.resources, rate)
			if err != nil {
				return err
			}
			times, err := t.run(b.ways(ctx, box, stack))
			if err != nil {
				return err
			}
			for _, way := range t.ways {
				b.report(fmt.Sprintf("%d resources: %s, median of %d", t.resources, way, t.repeats),
					median(times[way]), "s", noTarget)
			}
			for _, c := range t.comparisons {
				if rate != nil {
					c.want = noTarget
				}
				b.report(fmt.Sprintf("%d resources: %s against %s", t.resources, c.way, c.against),
					median(times[c.way])/median(times[c.against]), "times", c.want)
			}
		}
		return nil
	})
}

type timer func() (time.Duration, error)

func (b *bench) ways(ctx context.Context, box *sandbox.Sandbox, stack *deployed) map[string]timer {
	command := func(program string, args ...string) timer {
		return func() (time.Duration, error) {
			return stack.timeCommand(program, append(args, "--stack", pulumiStack)...)
		}
	}
	return map[string]timer{
		bare:      command("pulumi", "refresh", "--preview-only", "--non-interactive"),
		upRefresh: command("pulumi", "up", "--refresh", "--yes", "--skip-preview", "--non-interactive"),
		local:     command(b.checkout.Path("bin", "plumbline"), "check", "--dir", "."),
		inCluster: func() (time.Duration, error) {
			return timeCheck(ctx, box.Client, metav1.NamespaceDefault, stack.name)
		},
	}
}

// run interleaves the ways, starting each pass with another. A check that is not timed delivers the runner first.
func (t trial) run(ways map[string]timer) (map[string][]time.Duration, error) {
	if _, err := ways[inCluster](); err != nil {
		return nil, err
	}
	times := map[string][]time.Duration{}
	for pass := range t.repeats {
		for i := range t.ways {
			way := t.ways[(pass+i)%len(t.ways)]
			took, err := ways[way]()
			if err != nil {
				return nil, err
			}
			times[way] = append(times[way], took)
		}
	}
	return times, nil
}
