package runner

import (
	"context"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"plumbline.dev/plumbline/internal/provider"
	"plumbline.dev/plumbline/internal/provider/general"
	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/value"
)

// This file serves a request's AsWritten. A deployment without a refresh writes a resource whenever its
// program has changed, also to a value that is live already. A refreshing plan then has no step for it.

// chart is a Helm Release as the program has it now.
type chart struct {
	urn, provider string
	inputs        *value.Value
}

func (c *collector) noteWritten(event apitype.StepEventMetadata) {
	isWritten := event.Op == apitype.OpSame || event.Op == apitype.OpUpdate
	if !isWritten || event.Old == nil || event.New == nil {
		return
	}
	program := c.convertState(event.New).Inputs
	if provider.For(event.Type).Traits().ContainsObjects {
		c.plan.charts = append(c.plan.charts, chart{event.URN, report.ProviderURN(event.Provider), program})
	}
	if event.Op == apitype.OpSame {
		drops := provider.For(event.Type).Drops(c.convertState(event.Old).Outputs, program)
		c.plan.unchanged = append(c.plan.unchanged, report.Step{URN: event.URN, Op: report.OpUpdate, Drops: drops})
	}
}

// writtenAnyway gives a step to each resource that a deployment will write, though the plan has none for it.
func (c *collector) writtenAnyway() []report.Step {
	return slices.DeleteFunc(c.plan.unchanged, func(step report.Step) bool {
		_, isPlanned := c.plan.positions[step.URN]
		return isPlanned
	})
}

// renderCharts adds to each Release's step how its objects would change. No preview shows that.
func (c *collector) renderCharts(ctx context.Context, pulumi *cli) {
	for _, release := range c.plan.charts {
		i := slices.IndexFunc(c.report.Steps, func(step report.Step) bool { return step.URN == release.urn })
		if i < 0 {
			continue // the plan has failed at it
		}
		step := &c.report.Steps[i]
		differences, err := c.cluster.Upgraded(ctx, release.urn, release.inputs, func(call general.Call) (*value.Value, error) {
			return c.clouds.Call(ctx, c.host(ctx, pulumi), release.provider, call)
		})
		if err != nil {
			step.NotRendered = &report.Failure{Reason: report.ReasonPulumiFailed, Message: err.Error()}
			continue
		}
		reverse(differences)
		step.Differences = append(step.Differences, c.withinLimit(differences)...)
	}
}
