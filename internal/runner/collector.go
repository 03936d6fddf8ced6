package runner

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"plumbline.dev/plumbline/internal/awstype"
	"plumbline.dev/plumbline/internal/propertypath"
	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/runner/aws"
	"plumbline.dev/plumbline/internal/runner/kubernetes"
	"plumbline.dev/plumbline/internal/runner/mirror"
	"plumbline.dev/plumbline/internal/runner/value"
	"plumbline.dev/plumbline/internal/text"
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
	toRead  map[string]*value.Value
	known   map[string][]report.Known
	mirrors *mirror.Index
	parents []parent
	modules map[string]module

	differences int
	// valueBytes counts the text that waits to be masked and cut.
	valueBytes int
	events     int
	sawState   bool
	sawSecret  bool
	summarized bool
	// lostEvent is why an event could not be read.
	lostEvent error
}

// progress is how far Pulumi has come with one live resource.
type progress struct {
	provider   string
	id, region string
	// open counts the steps that have started and not ended.
	open int
	// read says that its live object was asked for.
	read bool
	// planned says that a plan has a step for it, other than leaving it as it is.
	planned bool
}

func newCollector(request report.Request) *collector {
	scrubber := newScrubber()
	known := map[string][]report.Known{}
	for _, k := range request.Known {
		known[k.URN] = append(known[k.URN], k)
	}
	return &collector{
		known: known, mirrors: aws.NewIndex(), modules: map[string]module{},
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
	case event.PolicyEvent != nil:
		c.errors.observePolicy(*event.PolicyEvent)
	case event.SummaryEvent != nil:
		c.summarized = true
	}
}

const stackReferenceType = "pulumi:pulumi:StackReference"

func isCustom(step apitype.StepEventMetadata) bool {
	return step.Old != nil && step.Old.Custom || step.New != nil && step.New.Custom
}

// isLive is false for components and providers, which exist in the state alone.
func isLive(step apitype.StepEventMetadata) bool {
	return isCustom(step) && !report.IsProvider(step.URN)
}

func (c *collector) stepStarted(step apitype.StepEventMetadata) {
	if step.Old != nil {
		c.sawState, c.report.Protected = true, c.report.Protected || step.Old.Protect
		c.report.Project = cmp.Or(c.report.Project, report.URNProject(step.URN))
	}
	if c.request.Mode == report.ModePlan && !isView(step) {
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
	if step.Old != nil && resource.open == 0 && resource.id == "" {
		resource.id, resource.region = step.Old.ID, aws.RegionOf(step.Old.Outputs)
		if c.request.Mode == report.ModeRefresh {
			c.noteSibling(step.Old)
		}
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
	case isView(step):
		c.viewEnded(step)
	case c.request.Mode == report.ModePlan:
		c.planStep(step)
	case step.Type == stackReferenceType:
		// Another stack's outputs are that stack's to change.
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
	isParent := len(c.mirrors.PropertiesOf(awstype.Kind(step.Type))) > 0
	if !flagged && sameOutputs && !isParent && c.known[step.URN] == nil && (!isKubernetes || !kind.IsRelease() && !c.stateMayHide(step.URN)) {
		return nil
	}

	both := comparison{provider: providerOf(step.Type), expected: c.convertState(step.Old), live: c.convertState(step.New)}
	if step.Old.External {
		if flagged || !sameOutputs {
			differences = both.external(sameOutputs)
		}
		both.attribute(differences)
		return differences
	}
	var claimed []providerDiff
	if flagged {
		claimed = providerDiffsOf(step)
	}
	if !sameOutputs {
		c.noteSibling(step.New)
	}
	if isParent {
		resource := mirror.Resource{
			URN: step.URN, ID: step.Old.ID, Kind: awstype.Kind(step.Type), Provider: providerURN(step.Old.Provider), Outputs: both.live.Outputs,
		}
		c.parents = append(c.parents, parent{resource, both, claimed})
		return nil
	}
	if isKubernetes && kind.MayHideEdits(both.expected.Outputs, both.live.Outputs, c.stateMayHide(step.URN)) {
		c.toRead[step.URN] = both.live.Outputs
	}
	c.report.Absorbed = append(c.report.Absorbed, c.absorbed(step.URN, both)...)
	return c.differencesOf(both, claimed)
}

// differencesOf lists what the provider flagged, and then the edits that it did not.
func (c *collector) differencesOf(both comparison, flagged []providerDiff) []report.Difference {
	_, isKubernetes := both.provider.(kubernetes.Type)
	differences := both.reported(flagged)
	_, isAWS := both.provider.(awsProvider)
	for _, d := range both.unreported(differences) {
		covers := func(entry providerDiff) bool {
			return len(entry.path) > 0 && entry.path.Covers(propertypath.Concrete(d.Path))
		}
		if isAWS && slices.ContainsFunc(flagged, covers) {
			// The bridge leaves a map's new key out of the inputs, though an update removes it.
			d.Origin = report.FromProvider
		}
		if isKubernetes || !c.request.SkipUndeclared || d.Origin != report.UndeclaredKey {
			differences = append(differences, d)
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
	for i := range differences {
		d := &differences[i]
		if c.valueBytes += len(d.Old) + len(d.New); c.valueBytes > maxValueBytes {
			// Only their starts are kept, where no secret can have lost its own.
			d.Old, d.New = strings.Clone(text.Cut(d.Old, report.MaxValueBytes/2)), strings.Clone(text.Cut(d.New, report.MaxValueBytes/2))
		}
	}
	return differences
}

// maxValueBytes bounds the whole values that a run keeps until it knows every secret.
const maxValueBytes = 8 << 20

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

	r.Steps = slices.DeleteFunc(c.plan.steps, isOurOwnSetting)
	c.foldViews()
	// A provider that cannot reach its cluster may report resources as deleted without reading them.
	r.Drifted = slices.DeleteFunc(r.Drifted, func(resource report.Resource) bool { return c.errors.unreachable(resource.URN) })
	slices.SortFunc(r.Drifted, func(a, b report.Resource) int { return strings.Compare(a.URN, b.URN) })

	r.Failure, r.Unread = c.failures(end)
	if r.Mode == report.ModeRefresh {
		r.Providers = c.countByProvider()
		// Only a refresh from the state alone goes on past an error.
		r.Aborted = c.request.RunProgram && end.err != nil
	}
	r.Finished = r.Failure == nil && len(r.Unread) == 0
	r.Empty = r.Finished && r.Mode == report.ModeRefresh && r.Resources == 0 && (targeted || !c.sawState)
}

// identify says where the resources that the report tells of are.
func (c *collector) identify() {
	named := map[string]bool{}
	for _, resource := range c.report.Drifted {
		named[resource.URN] = true
	}
	for _, step := range c.report.Steps {
		named[step.URN] = true
	}
	for _, absorbed := range c.report.Absorbed {
		named[absorbed.URN] = true
	}
	for _, urn := range slices.Sorted(maps.Keys(named)) {
		if resource := c.resources[urn]; resource != nil && resource.id != "" {
			c.report.Identities = append(c.report.Identities, report.Identity{URN: urn, ID: resource.id, Region: resource.region})
		}
	}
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
