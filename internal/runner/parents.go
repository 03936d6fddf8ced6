package runner

import (
	"cmp"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"plumbline.dev/plumbline/internal/awstype"
	"plumbline.dev/plumbline/internal/propertypath"
	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/runner/mirror"
	"plumbline.dev/plumbline/internal/runner/value"
)

// parent is a resource that other resources can declare parts of. It is compared once they have all been seen.
type parent struct {
	mirror.Resource
	both    comparison
	flagged []providerDiff
}

func (c *collector) noteSibling(state *apitype.StepEventStateMetadata) {
	if kind := awstype.Kind(state.Type); !state.Delete && !state.External && c.mirrors.Knows(kind) {
		c.mirrors.Add(mirror.Resource{
			URN: state.URN, ID: state.ID, Kind: kind, Provider: providerURN(state.Provider),
			Outputs: c.converter.revealed(state.Type, state.Outputs),
		})
	}
}

// judgement is what is found of one parent.
type judgement struct {
	report.Resource
	twoOwners []report.TwoOwners
	// unreadSibling is a resource without which the parent's extra items cannot be judged.
	unreadSibling *report.Unread
}

// judge compares a parent without what its siblings declare, and adds the changes of what nobody declares.
func (c *collector) judge(p parent) (j judgement) {
	both, flagged, id := p.both, p.flagged, p.ID
	var undeclared []report.Difference
	for _, property := range c.mirrors.PropertiesOf(p.Kind) {
		name := property.NameIn(both.trees()...)
		claims, path := c.mirrors.ClaimsOn(p.Resource, property), propertypath.Path{propertypath.Key(name)}
		declared := name != "" && both.expected.Inputs.Field(name) != nil
		if name == "" || declared && len(claims.URNs) == 0 {
			continue
		}
		if declared {
			j.twoOwners = append(j.twoOwners, report.TwoOwners{URN: p.URN, Path: name, Other: claims.URNs[0]})
			both = both.withField(name, func(list *value.Value) *value.Value {
				if claims.Whole {
					return nil
				}
				return property.Without(list, claims, id)
			})
		}
		state, live := both.expected.Outputs.Field(name), both.live.Outputs.Field(name)
		var found []report.Difference
		switch {
		case declared, claims.Whole:
		case property.Items:
			for _, item := range property.Added(state, live, id) {
				if !claims.Cover(item) {
					found = append(found, both.describeAttributed(value.Change{Path: slices.Concat(path, item.Path), Live: item.Value}))
				}
			}
		case live.IsEmpty() && len(property.Owners) > 0 && state.Is(value.Scalar):
			// The state may be from when the stack had a resource for this policy.
		default:
			if state.IsEmpty() {
				state = nil
			}
			for _, ch := range value.Diff(path, state, live) {
				found = append(found, both.describe(ch))
			}
		}
		if !declared || len(value.Diff(path, state, live)) == 0 {
			flagged = filter(flagged, func(entry providerDiff) bool { return !path.Covers(entry.path) })
		}
		unread := slices.IndexFunc(c.report.Unread, func(u report.Unread) bool { return slices.Contains(claims.URNs, u.URN) })
		if unread >= 0 && len(found) > 0 {
			j.unreadSibling = &c.report.Unread[unread]
			continue
		}
		undeclared = append(undeclared, found...)
	}
	for i := range undeclared {
		undeclared[i].Origin = report.UnsetProperty
	}
	j.URN, j.Differences = p.URN, append(c.differencesOf(both, flagged), undeclared...)
	return j
}

// withField rewrites one property in every view.
func (c comparison) withField(name string, rewrite func(*value.Value) *value.Value) comparison {
	for _, tree := range []**value.Value{&c.expected.Inputs, &c.live.Inputs, &c.expected.Outputs, &c.live.Outputs} {
		if field := rewrite((*tree).Field(name)); field != nil {
			*tree = (*tree).With(name, field)
		} else {
			*tree = (*tree).Without(name)
		}
	}
	return c
}

func (c comparison) describeAttributed(ch value.Change) report.Difference {
	d := c.describe(ch)
	c.provider.Attribute(&d, ch, c.expected.Outputs, c.live.Outputs)
	return d
}

// addParents completes a refresh's report with the resources whose comparison had to wait.
func (c *collector) addParents() {
	r := &c.report
	var unread []report.Unread
	for _, p := range c.parents {
		j := c.judge(p)
		r.TwoOwners, r.Absorbed = append(r.TwoOwners, j.twoOwners...), append(r.Absorbed, c.absorbedItems(p)...)
		if j.Differences = c.withinLimit(j.Differences); len(j.Differences) > 0 {
			r.Drifted = append(r.Drifted, j.Resource)
		}
		if sibling := j.unreadSibling; sibling != nil {
			message := "What it holds cannot be judged without " + report.URNName(sibling.URN) + ", which could not be read"
			unread = append(unread, report.Unread{URN: p.URN, Failure: report.Failure{Reason: sibling.Reason, Message: message}})
		}
	}
	r.Unread = append(r.Unread, unread...)
	slices.SortStableFunc(r.Drifted, func(a, b report.Resource) int { return cmp.Compare(a.URN, b.URN) })
	slices.SortStableFunc(r.TwoOwners, func(a, b report.TwoOwners) int { return cmp.Compare(a.URN, b.URN) })
}
