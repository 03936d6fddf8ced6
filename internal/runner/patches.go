package runner

import (
	"context"
	"errors"
	"slices"
	"time"

	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/runner/cluster"
	"plumbline.dev/plumbline/internal/runner/kubernetes"
	"plumbline.dev/plumbline/internal/runner/value"
	"plumbline.dev/plumbline/internal/text"
)

// Write is a patch that has passed a dry run, with its values unmasked.
type Write struct {
	cluster.Write
	Client *cluster.Client
}

// draft is a patch being built.
type draft struct {
	report.Patch
	Write
	// identity ties the digest to one object, or to one version of Helm's record.
	identity   string
	operations []value.Operation
	withheld   *value.Value
}

// BuildPatches builds the request's patches and tries each in a dry run. It sends none.
// The report's patches, and the writes, are in the request's order.
func BuildPatches(ctx context.Context, dir string, request report.Request) (*report.Report, []Write) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(request.TimeoutSeconds)*time.Second)
	defer cancel()

	c, pulumi := newCollector(request), &cli{dir: dir, environment: newEnvironment()}
	if c.report.Failure = pulumi.find(); c.report.Failure != nil {
		return &c.report, nil
	}
	for _, wanted := range request.Patches {
		c.toRead[wanted.URN] = nil
	}
	r := newReader(c, c.exportState(ctx, pulumi), dir)

	objects := map[string][]object{}
	drafts := make([]draft, len(request.Patches))
	for i, wanted := range request.Patches {
		var err error
		if objects[wanted.URN] == nil {
			objects[wanted.URN], err = r.objectsOf(ctx, wanted.URN)
		}
		d := &drafts[i]
		if d.URN, d.Object = wanted.URN, wanted.Object; err == nil {
			err = d.build(ctx, r, objects[wanted.URN], wanted.Paths)
		}
		if err != nil {
			d.Refusal = &report.Failure{Reason: classify(err.Error()), Message: text.Cut(err.Error(), rawMessageBytes)}
		}
		c.report.Patches = append(c.report.Patches, d.Patch)
	}

	// Only now are all the secrets known that a value might be a copy of.
	c.scrubber.learnEnvironment(pulumi.environment)
	c.scrubber.scrubReport(&c.report, request)
	writes := make([]Write, len(drafts))
	for i, d := range drafts {
		patch := &c.report.Patches[i]
		patch.Digest, writes[i] = d.digest(), d.Write
		if !request.HideValues {
			patch.Kubectl.Patch = d.shown(c.scrubber)
		}
	}
	c.report.Finished = true
	c.report.Clamp()
	return &c.report, writes
}

var errNothingToUndo = errors.New("the object does not differ there from what was deployed")

func (d *draft) build(ctx context.Context, r *reader, objects []object, paths []string) error {
	i := slices.IndexFunc(objects, func(o object) bool { return o.name == d.Object })
	if i < 0 {
		return errNothingToUndo
	}
	o := objects[i]
	live, err := r.read(ctx, o)
	switch creates := slices.Equal(paths, []string{""}); {
	case err != nil:
		return err
	case creates != (live == nil), creates && o.name == "":
		return errNothingToUndo
	case creates:
		d.create(o)
	default:
		if err := d.undo(ctx, r, o, live, paths); err != nil {
			return err
		}
	}
	d.Location, d.Client = o.at, o.client
	_, err = o.client.DryRun(ctx, d.Write.Write)
	return err
}

// create lists the manifest's values too, for whoever approves it.
func (d *draft) create(o object) {
	d.identity, d.Write.Creates, d.Body = o.version, true, o.declared.UnmaskedJSON()
	d.Differences = []report.Difference{{Object: o.name, Change: report.Added}}
	both := o.against(o.declared, nil)
	for _, ch := range both.changes() {
		d.Differences = append(d.Differences, o.edit(both, ch, report.DeclaredKey).difference.Reversed())
	}
}

func (d *draft) undo(ctx context.Context, r *reader, o object, live *value.Value, paths []string) error {
	d.Kubectl = report.Kubectl{Context: o.context, Namespace: o.at.Namespace, Name: o.at.KubectlName()}
	edits, err := r.edits(ctx, o, live, true)
	if err != nil {
		return err
	}
	var wanted []report.Difference
	for _, path := range paths {
		wanted = append(wanted, report.Difference{Path: path})
	}
	var changes []value.Change
	index := indexOf(wanted)
	for _, found := range edits {
		if index.overlap(found.Path) {
			changes, d.Differences = append(changes, found.Change), append(d.Differences, found.difference.Reversed())
		}
	}
	if len(changes) == 0 {
		return errNothingToUndo
	}
	d.identity, d.operations, d.withheld = live.At(kubernetes.UID).Text(), kubernetes.Undo(live, changes), o.withheld
	d.Body = kubernetes.JSONPatch(d.operations)
	return nil
}

// digest is taken once the differences are scrubbed, so that it covers no secret.
func (d *draft) digest() string {
	parts := []string{d.identity}
	for _, difference := range d.Differences {
		parts = append(parts, difference.Path, string(difference.Change), difference.OldDigest, difference.NewDigest)
	}
	return text.Digest(value.DigestLength, parts...)
}

// shown is the patch for a person to send, or empty if that cannot be done without showing a secret.
// A secret key can be removed without a test of its value. A list's item cannot, since it may have moved.
func (d *draft) shown(secrets *scrubber) string {
	var operations []value.Operation
	for _, operation := range d.operations {
		isSecret := operation.Value != nil && (operation.Value.Has(value.IsSecret) ||
			d.withheld.At(operation.Path).Has(value.IsWithheld) || secrets.holdsSecret(operation.Value.JSON()))
		switch {
		case !isSecret:
			operations = append(operations, operation)
		case operation.Op != "test" || len(operation.Path.OutermostList()) < len(operation.Path):
			return ""
		}
	}
	if len(operations) == 0 {
		return ""
	}
	return kubernetes.JSONPatch(operations)
}
