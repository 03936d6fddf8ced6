package runner

import (
	"os"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/runner/kubernetes"
	"plumbline.dev/plumbline/internal/runner/value"
	"plumbline.dev/plumbline/internal/text"
)

// operations are the engine's steps that would change something.
var operations = map[apitype.OpType]report.Op{
	apitype.OpCreate:            report.OpCreate,
	apitype.OpImport:            report.OpCreate,
	apitype.OpUpdate:            report.OpUpdate,
	apitype.OpReplace:           report.OpReplace,
	apitype.OpCreateReplacement: report.OpReplace,
	apitype.OpImportReplacement: report.OpReplace,
	apitype.OpReadReplacement:   report.OpReplace,
	apitype.OpDelete:            report.OpDelete,
	apitype.OpDeleteReplaced:    report.OpDelete,
}

// plan holds one step for each resource, in the order in which the engine began them.
type plan struct {
	steps     []report.Step
	positions map[string]int
	// lastInputs are the state's inputs of resources that the refresh found gone.
	lastInputs map[string]*value.Value
	// forcing has the Kubernetes providers that overwrite other managers' fields.
	forcing map[string]bool
}

// changesSomething leaves out the engine's replacing of a resource that the program only reads.
func changesSomething(event apitype.StepEventMetadata) bool {
	onlyRead := event.Old != nil && event.Old.External && (event.New == nil || event.New.External)
	return operations[event.Op] != "" && !onlyRead
}

// reserveStep folds an engine step into the resource's one step.
func (c *collector) reserveStep(event apitype.StepEventMetadata) {
	if event.Type == kubernetes.ProviderType && event.Old != nil {
		c.plan.forcing[event.URN] = kubernetes.AppliesByForce(c.convertState(event.Old).Inputs, os.Getenv)
	}
	if !changesSomething(event) {
		return
	}
	op := operations[event.Op]
	position, seen := c.plan.positions[event.URN]
	if !seen {
		c.plan.positions[event.URN] = len(c.plan.steps)
		c.plan.steps = append(c.plan.steps, report.Step{
			URN: event.URN, Op: op, Component: !isCustom(event), NewProvider: report.IsProvider(event.URN),
		})
		return
	}
	// Two different operations on one URN amount to a replacement.
	if step := &c.plan.steps[position]; step.Op != op {
		step.Op = report.OpReplace
	}
}

// planStep fills in a step once the provider has previewed it.
func (c *collector) planStep(event apitype.StepEventMetadata) {
	if event.Op == apitype.OpRefresh && event.New == nil && event.Old != nil && !event.Old.Delete {
		c.plan.lastInputs[event.URN] = c.stableInputs(event.Old)
	}
	position, reserved := c.plan.positions[event.URN]
	// OpReplace is only a marker: create-replacement and delete-replaced do the work.
	if !reserved || !changesSomething(event) || event.New == nil || event.Op == apitype.OpReplace {
		return
	}
	step := &c.plan.steps[position]
	program := c.stableInputs(event.New)
	step.Digest, step.Expires = text.Digest(value.DigestLength, program.JSON()), providerOf(event.Type).Expires(program)

	var differences []report.Difference
	if event.Old != nil {
		step.NewProvider = step.NewProvider || event.Old.Provider != event.New.Provider
		differences = c.plannedDifferences(event, step)
	} else if last, gone := c.plan.lastInputs[event.URN]; gone {
		both := comparison{provider: providerOf(event.Type), expected: value.State{Inputs: program}, live: value.State{Inputs: last}}
		for _, ch := range value.Diff(nil, program, last) {
			differences = append(differences, both.describe(ch))
		}
	} else {
		step.Absent, step.Provider, step.Inputs = true, providerURN(event.Provider), c.inputDigests(program)
	}
	for i := range differences {
		differences[i] = differences[i].Reversed()
	}
	step.Differences = c.withinLimit(differences)
}

// inputDigests lists a targeted plan's inputs by path. A plan can do without them, so they take little of the report.
func (c *collector) inputDigests(program *value.Value) (inputs []report.Input) {
	if len(c.request.Targets) == 0 {
		return nil
	}
	leaves := value.Diff(nil, program, nil)
	if c.differences+len(leaves) > report.MaxDifferences/10 {
		return nil
	}
	c.differences += len(leaves)
	for _, leaf := range leaves {
		inputs = append(inputs, report.Input{Path: formatPath(leaf.Path), Digest: leaf.Expected.Digest()})
	}
	return inputs
}

// plannedDifferences go from the program to the live object, as a refresh's go from the state.
// It adds to an update's step what the preview does not show.
func (c *collector) plannedDifferences(event apitype.StepEventMetadata, step *report.Step) []report.Difference {
	flagged := providerDiffsOf(event)
	for i := range flagged {
		flagged[i].change = flagged[i].change.Reversed()
	}
	both := comparison{provider: providerOf(event.Type), expected: c.convertState(event.New), live: c.convertState(event.Old), previewed: true}
	if report.IsProvider(event.URN) {
		both.expected.Outputs, both.live.Outputs = both.expected.Inputs, both.live.Inputs
	}
	differences := both.reported(flagged)
	if _, isAWS := both.provider.(awsProvider); isAWS {
		differences = filter(c.differencesOf(both, flagged), func(d report.Difference) bool { return d.Origin == report.FromProvider })
	}
	both.attribute(differences)
	if event.Op != apitype.OpUpdate {
		return differences
	}
	step.Drops = both.provider.Drops(both.live.Outputs, both.expected.Inputs)
	for i, ch := range both.locate(differences) {
		if !c.plan.forcing[providerURN(event.Provider)] && both.provider.Conflicts(ch.LivePath, both.live.Outputs, both.expected.Inputs) {
			step.Conflicts = append(step.Conflicts, differences[i].Path)
		}
	}
	return differences
}

// stableInputs leaves out generated names and defaults, which differ from one preview to the next.
func (c *collector) stableInputs(state *apitype.StepEventStateMetadata) *value.Value {
	inputs := providerOf(state.Type).WithoutGeneratedName(c.converter.properties(state.Type, state.Inputs))
	defaulted, _ := state.Inputs["__defaults"].([]any)
	return inputs.Without(filter(inputs.Keys(), func(key string) bool { return slices.Contains(defaulted, any(key)) })...)
}

// isOurOwnSetting is true of a provider's step that only kubernetes.PlanEnvironment causes. Newer SDKs copy it into their inputs.
func isOurOwnSetting(step report.Step) bool {
	return report.URNType(step.URN) == kubernetes.ProviderType && step.Op == report.OpUpdate && len(step.Differences) == 1 &&
		step.Differences[0].Path == kubernetes.PatchForceInput && step.Differences[0].New == "true"
}
