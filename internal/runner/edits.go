package runner

import (
	"context"
	"slices"

	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/runner/cluster"
	"plumbline.dev/plumbline/internal/runner/kubernetes"
	"plumbline.dev/plumbline/internal/runner/value"
)

// edit is one way in which an object that was read from its cluster differs from what is expected.
type edit struct {
	value.Change
	difference report.Difference
	// byServer marks a change that the API server, Pulumi or Helm made.
	byServer bool
}

// against compares a live object with one view of what it should be.
func (o object) against(expected, live *value.Value) comparison {
	return comparison{
		provider: o.kind, withheld: o.withheld,
		expected: value.State{Inputs: o.declared, Outputs: expected}, live: value.State{Outputs: live},
	}
}

func (o object) edit(both comparison, ch value.Change, origin report.Origin) edit {
	d := both.describe(ch)
	d.Origin = origin
	if o.name != "" {
		d.Object, d.ObjectType = o.name, string(o.kind)
	}
	o.kind.Attribute(&d, ch, both.expected.Outputs, both.live.Outputs)
	return edit{Change: ch, difference: d}
}

// edits compares a live object with the state or, for a Release's, with its manifest.
// With stateMayHide, what a person added counts even if the state has it.
func (r *reader) edits(ctx context.Context, o object, live *value.Value, stateMayHide bool) (edits []edit, err error) {
	if o.deployed != nil {
		both := o.against(o.deployed, live)
		for _, ch := range both.changes() {
			origin, isEdit := o.kind.OriginOf(ch, o.declared, live)
			found := o.edit(both, ch, origin)
			found.byServer = !isEdit
			edits = append(edits, found)
		}
	}
	suspects := filter(o.against(o.declared, live).changes(), func(ch value.Change) bool {
		if o.deployed != nil {
			return stateMayHide && ch.Expected == nil && kubernetes.IsPersonsAddition(ch, live)
		}
		return isDeclared(ch) || kubernetes.IsForeignAddition(ch, live)
	})
	if len(suspects) == 0 {
		return edits, nil
	}
	predicted, err := r.predict(ctx, o, live, suspects)
	if err != nil {
		return nil, err
	}

	both := o.against(predicted, live)
	changes := both.changes()
	for i, known := range edits {
		edits[i].difference.Default = overlapsAny(suspects, known.Change) && !overlapsAny(changes, known.Change)
	}
	inState := slices.Clone(edits)
	for _, ch := range changes {
		// What only follows from undoing a suspect, such as a port that is given back, is no edit of its own.
		if overlapsAny(suspects, ch) && !slices.ContainsFunc(inState, func(e edit) bool { return e.LivePath.Overlaps(ch.LivePath) }) {
			found := o.edit(both, ch, kubernetes.DeclaredOrigin(ch, o.declared))
			found.difference.ByOwner = found.difference.Origin != report.DeclaredKey
			edits = append(edits, found)
		}
	}
	return edits, nil
}

func isDeclared(ch value.Change) bool { return !ch.Expected.IsEmpty() || ch.IsItem() && ch.Live == nil }

func overlapsAny(changes []value.Change, ch value.Change) bool {
	return slices.ContainsFunc(changes, func(other value.Change) bool { return other.LivePath.Overlaps(ch.LivePath) })
}

// predict gives the object without the changes, by a dry run, so that defaults and units do not count.
// What the API server will not take back, such as a field that is immutable, is taken back here.
func (r *reader) predict(ctx context.Context, o object, live *value.Value, changes []value.Change) (*value.Value, error) {
	predicted, err := r.dryRun(ctx, o, live, changes)
	if !cluster.IsRefusedContent(err) {
		return predicted, err
	}
	declared := filter(changes, isDeclared)
	if len(declared) > 0 && len(declared) < len(changes) {
		if predicted, err = r.dryRun(ctx, o, live, declared); err == nil {
			additions := filter(o.against(o.declared, predicted).changes(), func(ch value.Change) bool {
				return !isDeclared(ch) && overlapsAny(changes, ch)
			})
			return value.Undo(predicted, additions), nil
		}
	}
	return value.Undo(live, changes), nil
}

func (r *reader) dryRun(ctx context.Context, o object, live *value.Value, changes []value.Change) (*value.Value, error) {
	raw, err := o.client.DryRun(ctx, cluster.Write{Location: o.at, Body: kubernetes.JSONPatch(kubernetes.Undo(live, changes))})
	return r.converter.properties(string(o.kind), raw), err
}
