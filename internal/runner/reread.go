package runner

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/runner/kubernetes"
	"plumbline.dev/plumbline/internal/runner/value"
	"plumbline.dev/plumbline/internal/text"
)

// readObjects completes a refresh with what only the cluster can tell. An object that cannot be read leaves its resource unread.
func (c *collector) readObjects(ctx context.Context, r *reader) {
	for _, urn := range slices.Sorted(maps.Keys(c.toRead)) {
		if c.report.Failure != nil || c.errors.byResource[urn] != nil {
			continue
		}
		at, found := slices.BinarySearchFunc(c.report.Drifted, urn, func(r report.Resource, urn string) int { return cmp.Compare(r.URN, urn) })
		if !found {
			c.report.Drifted = slices.Insert(c.report.Drifted, at, report.Resource{URN: urn})
		}
		resource := &c.report.Drifted[at]
		if failed := c.readResource(ctx, r, resource); len(failed) > 0 {
			cause := report.Failure{Reason: classify(failed[0]), Message: text.Cut(strings.Join(failed, "\n"), rawMessageBytes)}
			c.report.Unread, c.report.Finished = append(c.report.Unread, report.Unread{URN: urn, Failure: cause}), false
		}
		if len(resource.Differences) == 0 {
			c.report.Drifted = slices.Delete(c.report.Drifted, at, at+1)
		}
	}
}

// readResource adds to a resource's differences, and says what it could not read.
func (c *collector) readResource(ctx context.Context, r *reader, resource *report.Resource) (failed []string) {
	if r.facts != nil && kubernetes.Type(report.URNType(resource.URN)).IsRelease() {
		deployed := r.converter.properties("", r.facts.resources[resource.URN].Outputs)
		resource.Differences = append(resource.Differences, laterRevision(deployed, c.toRead[resource.URN])...)
	}
	objects, err := r.objectsOf(ctx, resource.URN)
	if err != nil {
		return []string{err.Error()}
	}
	for _, o := range objects {
		if err := c.readObject(ctx, r, o, resource); err != nil {
			failed = append(failed, strings.TrimPrefix(o.name+": ", ": ")+err.Error())
		}
	}
	return failed
}

// laterRevision finds a helm upgrade or rollback by hand.
func laterRevision(deployed, live *value.Value) []report.Difference {
	before, after := deployed.Field("status").Field("revision"), live.Field("status").Field("revision")
	if value.Identical(before, after) {
		return nil
	}
	return []report.Difference{{
		Path: report.RevisionPath, Change: report.Changed, Origin: report.DeclaredKey,
		Old: before.Display(), OldDigest: before.Digest(), New: after.Display(), NewDigest: after.Digest(),
	}}
}

var errOtherObject = errors.New("the object is not the one that the provider read: " +
	"it was made again meanwhile, or the provider reaches a cluster that the pod's own environment does not")

func (c *collector) readObject(ctx context.Context, r *reader, o object, resource *report.Resource) error {
	live, err := r.read(ctx, o)
	switch refreshed := c.toRead[resource.URN].At(kubernetes.UID); {
	case err != nil:
		return err
	case o.name == "" && (live == nil || !value.IsWithheld(refreshed) && !value.Identical(live.At(kubernetes.UID), refreshed)):
		return errOtherObject
	case live == nil:
		gone := report.Difference{Object: o.name, ObjectType: string(o.kind), Change: report.Removed, Origin: report.DeclaredKey}
		gone.Expires = o.kind.Expires(o.declared)
		resource.Differences = append(resource.Differences, c.withinLimit([]report.Difference{gone})...)
		return nil
	}
	edits, err := r.edits(ctx, o, live, c.stateMayHide(resource.URN))
	if err != nil {
		return err
	}

	// What the provider reported stays. The rest is known better now than from the events.
	var differences []report.Difference
	if o.name == "" {
		differences = filter(resource.Differences, func(d report.Difference) bool { return d.Origin == report.FromProvider })
		o.against(o.deployed, live).attribute(differences)
		c.differences -= len(resource.Differences)
		resource.Differences = nil
	}
	reported := indexOf(differences)
	for _, found := range edits {
		if !found.byServer && !reported.overlap(found.Path) {
			differences = append(differences, found.difference)
		}
	}
	for i, d := range differences {
		scaledToZero := d.Path == kubernetes.Replicas.String() && kubernetes.IsScaledToZero(cmp.Or(o.deployed, o.declared), live)
		if scaledToZero && o.client.IsScaledByKEDA(ctx, live.Field("kind").Text(), o.at) {
			differences[i].Writer = "keda"
		}
	}
	resource.Differences = append(resource.Differences, c.withinLimit(differences)...)
	return nil
}

// markInterrupted tells of the resources that a plan would create, and that an interrupted update may have created already.
func (c *collector) markInterrupted(ctx context.Context, r *reader) {
	for i, step := range c.report.Steps {
		if r.facts == nil || step.Op != report.OpCreate || !slices.Contains(r.facts.interrupted, step.URN) {
			continue
		}
		exists := "It may exist, though the state lacks it"
		if kind, isKubernetes := providerOf(report.URNType(step.URN)).(kubernetes.Type); isKubernetes && !kind.IsRelease() {
			if objects, err := r.objectsOf(ctx, step.URN); err == nil {
				if live, err := r.read(ctx, objects[0]); live != nil {
					exists = "It exists, though the state lacks it"
				} else if err == nil {
					exists = "It does not exist"
				}
			}
		}
		c.report.Steps[i].Interrupted = "An update was interrupted while it created this. " + exists
	}
}
