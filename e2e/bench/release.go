package main

import (
	"context"
	"fmt"

	"plumbline.dev/plumbline/e2e/sandbox"
)

// releaseCost times a check of a Helm Release of 100 objects, none of which the bare command reads.
func (b *bench) releaseCost(ctx context.Context) error {
	return b.withSandbox(ctx, func(box *sandbox.Sandbox) error {
		stack, err := deployProgram(ctx, box, "release", fmt.Sprintf(`"shop": {"type": "kubernetes:helm.sh/v3:Release", "properties": `+
			`{"namespace": "default", "chart": %q, "skipAwait": true, "values": {"extra": 96}}}`, b.checkout.Path("e2e", "testdata", "chart")), nil)
		if err != nil {
			return err
		}
		t := trial{repeats: 5, ways: []string{bare, inCluster}}
		times, err := t.run(b.ways(ctx, box, stack))
		if err != nil {
			return err
		}
		for _, way := range t.ways {
			b.report(fmt.Sprintf("a Release of 100 objects: %s, median of %d", way, t.repeats), median(times[way]), "s", noTarget)
		}
		return nil
	})
}
