package runner

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/runner/kubernetes"
	"plumbline.dev/plumbline/internal/runner/value"
)

// collector reduces Pulumi's events to a report as they come, and keeps none of them.
type collector struct {
	request   report.Request
	scrubber  *scrubber
	converter *converter
	report    report.Report

	resources map[string]*progress
	plan      plan
	errors    errorLog
	// toRead has the Kubernetes resources that the events do not tell enough of, with their live outputs.
	toRead map[string]*value.Value

	differences int
	events      int
	sawState    bool
	sawSecret   bool
	summarized  bool
	// lostEvent is why an event could not be read.
	lostEvent error
}

// progress is how far Pulumi has come with one live resource.
type progress struct {
	provider string
	// open counts the steps that have started and not ended.
	open int
	// read says that its live object was asked for.
	read bool
	// planned says that a plan has a step for it, other than leaving it as it is.
	planned bool
}

func newCollector(request report.Request) *collector {
	scrubber := newScrubber()
	return &collector{
		request:   request,
		scrubber:  scrubber,
		converter: newConverter(scrubber),
		report:    report.Report{Version: report.Version, Mode: request.Mode},
		resources: map[string]*progress{},
		plan:      plan{positions: map[string]int{}, lastInputs: map[string]*value.Value{}, forcing: map[string]bool{}},
		toRead:    map[string]*value.Value{},
		errors:    errorLog{byResource: map[string]*resourceError{}},
	}
}

func (c *collector) observe(event apitype.EngineEvent) {
	c.events++
	switch {
	case event.ResourcePreEvent != nil:
		c.stepStarted(event.ResourcePreEvent.Metadata)
	case event.ResOutputsEvent != nil:
		c.stepEnded(event.ResOutputsEvent.Metadata)
	case event.DiagnosticEvent != nil:
		c.errors.observe(*event.DiagnosticEvent)
	case event.SummaryEvent != nil:
		c.summarized = true
	}
}

func isCustom(step apitype.StepEventMetadata) bool {
	return step.Old != nil && step.Old.Custom || step.New != nil && step.New.Custom
}

// isLive is false for components and providers, which exist in the state alone.
func isLive(step apitype.StepEventMetadata) bool {
	return isCustom(step) && !report.IsProvider(step.URN)
}

func (c *collector) stepStarted(step apitype.StepEventMetadata) {
	c.sawState = c.sawState || step.Old != nil
	if c.request.Mode == report.ModePlan {
		c.reserveStep(step)
	}
	if !isLive(step) {
		return
	}
	resource := c.resources[step.URN]
	if resource == nil {
		resource = &progress{provider: step.Provider}
		c.resources[step.URN] = resource
	}
	resource.open++
	resource.read = resource.read || step.Op == apitype.OpRefresh || step.Op == apitype.OpRead
	resource.planned = resource.planned || changesSomething(step)
	c.sawSecret = c.sawSecret || step.Old != nil && (hasMarkedSecret(step.Old.Inputs) || hasMarkedSecret(step.Old.Outputs))
}

func (c *collector) stepEnded(step apitype.StepEventMetadata) {
	resource := c.resources[step.URN]
	if resource != nil {
		resource.open--
	}
	switch {
	case c.request.Mode == report.ModePlan:
		c.planStep(step)
	case resource != nil && resource.read && step.Old != nil && !step.Old.Delete:
		// A resource that is pending deletion cannot drift.
		c.refreshed(step)
	}
}

func (c *collector) convertState(state *apitype.StepEventStateMetadata) value.State {
	return value.State{
		Inputs:  c.converter.properties(state.Type, state.Inputs),
		Outputs: c.converter.properties(state.Type, state.Outputs),
	}
}

func (c *collector) refreshed(step apitype.StepEventMetadata) {
	found := report.Resource{URN: step.URN, External: step.Old.External, Gone: step.New == nil || step.Op == apitype.OpDelete}
	if found.Gone {
		found.Provider, found.Expires = providerURN(step.Provider), providerOf(step.Type).Expires(c.convertState(step.Old).Outputs)
	} else {
		found.Differences = c.withinLimit(c.refreshedDifferences(step))
	}
	if found.Gone || len(found.Differences) > 0 {
		c.report.Drifted = append(c.report.Drifted, found)
	}
}

func (c *collector) refreshedDifferences(step apitype.StepEventMetadata) (differences []report.Difference) {
	flagged := step.Op == apitype.OpUpdate || len(step.DetailedDiff) > 0 && step.Op != apitype.OpSame
	sameOutputs := reflect.DeepEqual(step.Old.Outputs, step.New.Outputs)
	kind, isKubernetes := providerOf(step.Type).(kubernetes.Type)
	if !flagged && sameOutputs && (!isKubernetes || !kind.IsRelease() && !c.stateMayHide(step.URN)) {
		return nil
	}

	both := comparison{provider: providerOf(step.Type), expected: c.convertState(step.Old), live: c.convertState(step.New)}
	switch {
	case step.Old.External:
		if flagged || !sameOutputs {
			differences = both.external(sameOutputs)
		}
	case flagged:
		differences = both.reported(providerDiffsOf(step))
		fallthrough
	default:
		differences = append(differences, filter(both.unreported(differences), func(d report.Difference) bool {
			return isKubernetes || !c.request.SkipUndeclared || d.Origin != report.UndeclaredKey
		})...)
		if isKubernetes && kind.MayHideEdits(both.expected.Outputs, both.live.Outputs, c.stateMayHide(step.URN)) {
			c.toRead[step.URN] = both.live.Outputs
		}
	}
	both.attribute(differences)
	return differences
}

func (c *collector) stateMayHide(urn string) bool {
	return c.request.StateMayHideDrift || slices.Contains(c.request.StateMayHide, urn)
}

// withinLimit keeps as many differences as the report has room for.
func (c *collector) withinLimit(differences []report.Difference) []report.Difference {
	if room := report.MaxDifferences - c.differences; len(differences) > room {
		differences, c.report.Truncated = slices.Clone(differences[:room]), true
	}
	c.differences += len(differences)
	return differences
}

// finish completes the report. Its secrets are not yet scrubbed.
func (c *collector) finish(end cliExit) {
	r := &c.report
	targeted := len(c.request.Targets) > 0
	for urn, resource := range c.resources {
		switch {
		case resource.read || r.Mode == report.ModePlan && (resource.planned || !targeted):
			r.Resources++
		case r.Mode == report.ModePlan && c.request.Refresh:
			r.Untargeted = append(r.Untargeted, urn)
		}
	}
	slices.Sort(r.Untargeted)

	// A provider that cannot reach its cluster may report resources as deleted without reading them.
	r.Drifted = slices.DeleteFunc(r.Drifted, func(resource report.Resource) bool { return c.errors.unreachable(resource.URN) })
	slices.SortFunc(r.Drifted, func(a, b report.Resource) int { return strings.Compare(a.URN, b.URN) })
	r.Steps = c.plan.steps

	r.Failure, r.Unread = c.failures(end)
	if r.Mode == report.ModeRefresh {
		r.Providers = c.countByProvider()
		// Only a refresh from the state alone goes on past an error.
		r.Aborted = c.request.RunProgram && end.err != nil
	}
	r.Finished = r.Failure == nil && len(r.Unread) == 0
	r.Empty = r.Finished && r.Mode == report.ModeRefresh && r.Resources == 0 && (targeted || !c.sawState)
}

// countByProvider counts the resources that each provider instance read without an error.
func (c *collector) countByProvider() (providers []report.Provider) {
	read := map[string]int{}
	for urn, resource := range c.resources {
		if resource.read && resource.open <= 0 && c.errors.byResource[urn] == nil {
			read[providerURN(resource.provider)]++
		}
	}
	for _, urn := range slices.Sorted(maps.Keys(read)) {
		providers = append(providers, report.Provider{URN: urn, Read: read[urn]})
	}
	return providers
}

// providerURN takes the ID off a provider reference, which is URN::ID.
func providerURN(reference string) string {
	return reference[:max(strings.LastIndex(reference, "::"), 0)]
}
