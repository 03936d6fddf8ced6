package report

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The limits of a report. Values and messages are shortened to fit; a report
// that loses anything else is Truncated.
const (
	MaxBytes        = 16 << 20
	MaxDifferences  = 20_000
	MaxResources    = 20_000
	MaxURNBytes     = 2048
	MaxPathBytes    = 1024
	MaxValueBytes   = 1024
	MaxMessageBytes = 1024
	MaxObjectBytes  = 512
	MaxPatches      = 100
	MaxPatchBytes   = 4000

	maxWriterBytes    = 128
	maxItemBytes      = 256
	maxNotCovered     = 20
	maxPatterns       = 200
	maxDigestBytes    = 64
	maxPermalinkBytes = 1024
)

const cutMark = "…"

// Printable makes text safe to show, in at most limit bytes. Characters that
// could steer a terminal or hide text become escapes such as \x1b, and a cut is marked.
func Printable(text string, limit int) string {
	var out strings.Builder
	beforeMark := 0
	for _, r := range text {
		if unicode.IsGraphic(r) || r == '\n' || r == '\t' {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
		switch {
		case out.Len() > limit:
			return out.String()[:beforeMark] + cutMark
		case out.Len()+len(cutMark) <= limit:
			beforeMark = out.Len()
		}
	}
	return out.String()
}

// Clamp brings every string and list within its limit, and withdraws Finished
// from a report that contradicts it.
func (r *Report) Clamp() {
	c := clamp{differences: MaxDifferences}
	r.Resources = min(max(r.Resources, 0), 1<<30)
	if len(r.Permalink) > maxPermalinkBytes {
		r.Permalink = ""
	}
	if r.Failure != nil {
		r.Failure.clamp()
	}
	if r.ExportFailure != nil {
		r.ExportFailure.clamp()
	}
	r.History = Printable(r.History, maxDigestBytes)

	r.Project = Printable(r.Project, maxWriterBytes)
	r.OldPulumi = Printable(r.OldPulumi, maxDigestBytes)
	r.UnsafeOptions = r.UnsafeOptions[:min(len(r.UnsafeOptions), maxPatterns)]
	for i, option := range r.UnsafeOptions {
		r.UnsafeOptions[i] = Printable(option, maxWriterBytes)
	}
	maps.DeleteFunc(r.Unlisted, func(rule string, count int) bool {
		return rule != Printable(rule, maxDigestBytes) || count <= 0 || count > 1<<20
	})
	if len(r.Unlisted) > maxPatterns {
		r.Unlisted = nil
	}
	r.Providers = firstOf(&c, r.Providers, MaxResources)
	for i := range r.Providers {
		c.name(&r.Providers[i].URN, MaxURNBytes)
		r.Providers[i].Read = min(max(r.Providers[i].Read, 0), r.Resources)
	}
	r.Drifted = firstOf(&c, r.Drifted, MaxResources)
	for i := range r.Drifted {
		c.name(&r.Drifted[i].URN, MaxURNBytes)
		c.name(&r.Drifted[i].Provider, MaxURNBytes)
		r.Drifted[i].Differences = c.list(r.Drifted[i].Differences)
	}
	r.Steps = firstOf(&c, r.Steps, MaxResources)
	for i := range r.Steps {
		step := &r.Steps[i]
		c.name(&step.URN, MaxURNBytes)
		c.name(&step.Provider, MaxURNBytes)
		step.Digest = Printable(step.Digest, maxDigestBytes)
		step.Differences = c.list(step.Differences)
		step.Inputs = firstOf(&c, step.Inputs, c.differences)
		c.differences -= len(step.Inputs)
		for j := range step.Inputs {
			c.name(&step.Inputs[j].Path, MaxPathBytes)
			step.Inputs[j].Digest = Printable(step.Inputs[j].Digest, maxDigestBytes)
		}
		if step.NotRendered != nil {
			step.NotRendered.clamp()
		}
		step.Drops = c.paths(step.Drops)
		step.Conflicts = c.paths(step.Conflicts)
		step.ConflictsWith = Printable(step.ConflictsWith, maxWriterBytes)
		step.ExtraItems = c.paths(step.ExtraItems)
	}
	r.Recalled = firstOf(&c, r.Recalled, MaxResources)
	r.TwoOwners = firstOf(&c, r.TwoOwners, MaxResources)
	for i := range r.Recalled {
		c.name(&r.Recalled[i].URN, MaxURNBytes)
		c.difference(&r.Recalled[i].Difference)
	}
	for i := range r.TwoOwners {
		c.name(&r.TwoOwners[i].URN, MaxURNBytes)
		c.name(&r.TwoOwners[i].Other, MaxURNBytes)
		c.name(&r.TwoOwners[i].Path, MaxPathBytes)
	}
	r.Identities = r.Identities[:min(len(r.Identities), MaxResources)]
	for i, identity := range r.Identities {
		r.Identities[i] = Identity{Printable(identity.URN, MaxURNBytes), Printable(identity.ID, MaxObjectBytes), Printable(identity.Region, maxDigestBytes)}
	}
	r.clampListed()
	r.Patches = firstOf(&c, r.Patches, MaxPatches)
	for i := range r.Patches {
		c.patch(&r.Patches[i])
	}
	r.Unread = firstOf(&c, r.Unread, MaxResources)
	for i := range r.Unread {
		c.name(&r.Unread[i].URN, MaxURNBytes)
		r.Unread[i].clamp()
	}
	r.Untargeted = firstOf(&c, r.Untargeted, MaxResources)
	for i := range r.Untargeted {
		c.name(&r.Untargeted[i], MaxURNBytes)
	}
	r.Scopes = c.paths(r.Scopes)
	r.NotCovered = r.NotCovered[:min(len(r.NotCovered), maxNotCovered)]
	for i, gap := range r.NotCovered {
		r.NotCovered[i] = Printable(gap, maxItemBytes)
	}
	r.Interrupted = firstOf(&c, r.Interrupted, MaxResources)
	for i := range r.Interrupted {
		c.name(&r.Interrupted[i], MaxURNBytes)
	}

	r.clampSource()

	r.Truncated = r.Truncated || c.lost
	r.Finished = r.Finished && r.Failure == nil && len(r.Unread) == 0
}

func (f *Failure) clamp() {
	if !slices.Contains(reasons, f.Reason) {
		f.Reason = ReasonPulumiFailed
	}
	f.Message = Printable(f.Message, MaxMessageBytes)
}

// clamp keeps count across one report.
type clamp struct {
	differences int
	lost        bool
}

func firstOf[T any](c *clamp, items []T, limit int) []T {
	if len(items) <= limit {
		return items
	}
	c.lost = true
	return items[:limit]
}

// name bounds a URN or a path. One that is cut no longer names anything.
func (c *clamp) name(name *string, limit int) {
	if len(*name) > limit || !utf8.ValidString(*name) {
		c.lost = true
		*name = Printable(*name, limit)
	}
}

func (c *clamp) paths(paths []string) []string {
	paths = firstOf(c, paths, c.differences)
	c.differences -= len(paths)
	for i := range paths {
		c.name(&paths[i], MaxPathBytes)
	}
	return paths
}

func (c *clamp) patch(p *Patch) {
	c.name(&p.URN, MaxURNBytes)
	for _, name := range []*string{&p.Object, &p.Kubectl.Context, &p.Kubectl.Namespace, &p.Kubectl.Name} {
		c.name(name, MaxObjectBytes)
	}
	p.Differences = c.list(p.Differences)
	p.Digest = Printable(p.Digest, maxDigestBytes)
	p.Invalid = p.Invalid && p.Refusal != nil
	if p.Refusal != nil {
		p.Refusal.clamp()
	}
	if p.Kubectl.Patch != Printable(p.Kubectl.Patch, MaxPatchBytes) {
		p.Kubectl.Patch = ""
	}
}

func (c *clamp) list(differences []Difference) []Difference {
	differences = firstOf(c, differences, c.differences)
	c.differences -= len(differences)
	for i := range differences {
		c.difference(&differences[i])
	}
	return differences
}

func (c *clamp) difference(d *Difference) {
	d.Matched = Printable(d.Matched, maxPatterns)
	c.name(&d.Path, MaxPathBytes)
	c.name(&d.Object, MaxObjectBytes)
	c.name(&d.Context, MaxObjectBytes)
	c.name(&d.Scope, MaxPathBytes)
	d.Subtree = min(max(d.Subtree, 0), MaxPathBytes)
	d.ObjectType = Printable(d.ObjectType, MaxObjectBytes)
	d.Item = Printable(d.Item, maxItemBytes)
	d.Writer = Printable(d.Writer, maxWriterBytes)
	d.WrittenAt = Printable(d.WrittenAt, maxDigestBytes)
	d.Old = Printable(d.Old, MaxValueBytes)
	d.New = Printable(d.New, MaxValueBytes)
	d.OldDigest = Printable(d.OldDigest, maxDigestBytes)
	d.NewDigest = Printable(d.NewDigest, maxDigestBytes)
}

// Differences visits every difference, of resources, steps and patches alike.
func (r *Report) Differences(yield func(*Difference) bool) {
	visit := func(differences []Difference) bool {
		for i := range differences {
			if !yield(&differences[i]) {
				return false
			}
		}
		return true
	}
	for _, resource := range r.Drifted {
		if !visit(resource.Differences) {
			return
		}
	}
	for _, step := range r.Steps {
		if !visit(step.Differences) {
			return
		}
	}
	for i := range r.Recalled {
		if !yield(&r.Recalled[i].Difference) {
			return
		}
	}
	for _, patch := range r.Patches {
		if !visit(patch.Differences) {
			return
		}
	}
}
