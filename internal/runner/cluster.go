package runner

import (
	"cmp"
	"context"
	"slices"

	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/text"
)

// readCluster completes a report with what only a cluster can tell.
func (c *collector) readCluster(ctx context.Context) {
	if c.request.Mode == report.ModePlan {
		c.readPlanned(ctx)
		c.markInterrupted(ctx)
		return
	}
	readEach := func(urns []string, read func(context.Context, string) ([]report.Difference, error)) {
		for _, urn := range urns {
			if c.errors.unreachable(urn) {
				continue
			}
			differences, err := read(ctx, urn)
			c.noteUnread(urn, err)
			c.addDifferences(urn, differences)
		}
	}
	readEach(c.cluster.Pending(), c.cluster.Read)
	readEach(c.cluster.Namespaces(), c.cluster.Unmanaged)
}

// noteUnread takes the error, if any, of a read that followed the refresh.
func (c *collector) noteUnread(urn string, err error) {
	r := &c.report
	// A run that failed, or a resource that did, has its own cause.
	if err == nil || r.Failure != nil || c.errors.byResource[urn] != nil {
		return
	}
	cause := report.Failure{Reason: classify(err.Error()), Message: text.Cut(err.Error(), rawMessageBytes)}
	if r.ExportFailure != nil {
		cause.Reason = r.ExportFailure.Reason
	}
	r.Unread = append(r.Unread, report.Unread{URN: urn, Failure: cause})
	r.Finished = false
}

// addDifferences adds what a read that followed the refresh has found.
func (c *collector) addDifferences(urn string, differences []report.Difference) {
	r := &c.report
	if differences = c.keepListable(urn, differences); len(differences) == 0 {
		return
	}
	at, found := slices.BinarySearchFunc(r.Drifted, urn, func(r report.Resource, urn string) int { return cmp.Compare(r.URN, urn) })
	if !found {
		r.Drifted = slices.Insert(r.Drifted, at, report.Resource{URN: urn})
	}
	r.Drifted[at].Differences = append(r.Drifted[at].Differences, differences...)
}

func (c *collector) readPlanned(ctx context.Context) {
	pending := c.cluster.Pending()
	for _, step := range c.report.Steps {
		if !slices.Contains(pending, step.URN) {
			continue
		}
		// They come in the same order, though the report may have had no room for the last.
		read := c.cluster.ReadPlanned(ctx, step.URN)
		for i := range min(len(read), len(step.Differences)) {
			step.Differences[i].Facts = read[i].Facts
		}
	}
}

// markInterrupted marks the resources that a plan would create, and that an interrupted update may have created already.
func (c *collector) markInterrupted(ctx context.Context) {
	for i, step := range c.report.Steps {
		wasInterrupted := c.state != nil && slices.Contains(c.state.interrupted, step.URN)
		if step.Op != report.OpCreate || !wasInterrupted {
			continue
		}
		exists, known := c.cluster.Exists(ctx, step.URN)
		c.report.Steps[i].Interrupted = &report.Interruption{Exists: exists, Missing: known && !exists}
	}
}
