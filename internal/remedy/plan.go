package remedy

import (
	"errors"
	"slices"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/drift"
	"plumbline.dev/plumbline/internal/report"
)

// Fix plans how to undo the drift. Whatever it proposes to apply was previewed
// with exactly those targets, and found only to undo drift.
func (c *Case) Fix(preview Previewer) (*Proposal, error) {
	return c.propose(func(p *Proposal) error {
		var candidates []string
		candidates, p.SkipReasons = c.candidates(c.skipUntargetable, c.skipByPolicy, c.skipOutOfAttempts)
		eligible, err := c.choose(candidates, func(urns []string) ([]string, error) {
			steps, err := preview.steps(Ask{Targets: urns})
			if _, failed := asPlanFailure(err); failed {
				steps, err = preview.steps(Ask{Targets: urns, Dependents: true}) // as in previewPart
			}
			if err != nil {
				return nil, err
			}
			return c.keepFixable(urns, withDrops(steps), p), nil
		}, p)
		if err != nil || len(eligible) == 0 {
			return err
		}
		whole, err := c.fixable(preview, eligible, p)
		if err != nil || whole.Empty() {
			return err
		}
		err = c.splitByApproval(preview, whole, eligible, p)
		p.findingsAndReasons = c.digestFindingsAndReasons(p)
		return err
	})
}

// propose turns a plan that failed into a proposal that applies nothing.
func (c *Case) propose(decide func(*Proposal) error) (*Proposal, error) {
	if c.Drift.Truncated {
		hold := holdf(v1alpha1.HoldTruncated, "",
			"there is more drift than a report can carry, so what a fix would touch is not known")
		return &Proposal{SkipReasons: []v1alpha1.Hold{hold}}, nil
	}
	proposal := &Proposal{}
	err := decide(proposal)
	if failure, failed := asPlanFailure(err); failed {
		holds := []v1alpha1.Hold{failure.hold()}
		if hold, gone := c.mostlyGone(); gone {
			holds = append(holds, hold)
		}
		return &Proposal{SkipReasons: append(holds, proposal.SkipReasons...)}, nil
	}
	return proposal, err
}

func asPlanFailure(err error) (*planFailure, bool) { return errors.AsType[*planFailure](err) }

// fixable plans the resources whose drift up would undo. Targeting the others
// would only write their drift into the state.
func (c *Case) fixable(preview Previewer, eligible []string, p *Proposal) (Part, error) {
	whole, err := c.previewPart(preview, eligible)
	if err != nil {
		return Part{}, err
	}
	switch roots := c.keepFixable(eligible, whole.Steps, p); len(roots) {
	case 0:
		return Part{}, nil
	case len(eligible):
		return whole, nil
	default:
		return c.previewPart(preview, roots)
	}
}

// keepFixable returns the resources whose step undoes some of their drift, and adds a hold for each of the others.
func (c *Case) keepFixable(urns []string, steps []report.Step, p *Proposal) (fixable []string) {
	for _, urn := range urns {
		findings := On(c.Drift.Findings, urn)
		step, found := stepOf(steps, urn)
		if found && slices.ContainsFunc(findings, func(f drift.Finding) bool { return writesPath(step, f) }) {
			fixable = append(fixable, urn)
			continue
		}
		p.SkipReasons = append(p.SkipReasons, holdf(v1alpha1.HoldNotFixable, urn,
			"up would not undo the drift of %s at %s: undo it by hand, or keep it with plumbline adopt %s",
			report.URNName(urn), driftedPaths(findings), c.Stack.Name))
	}
	return fixable
}

// splitByApproval splits the plan into what is applied now and what waits for approval.
func (c *Case) splitByApproval(preview Previewer, whole Part, eligible []string, p *Proposal) error {
	reasons := c.approvalReasons(whole, eligible)
	undeployed, err := c.undeployed(preview, whole, reasons)
	if err != nil {
		return err
	}
	reasons, holdAll := append(reasons, undeployed...), true
	switch hold, gone := c.mostlyGone(); {
	case gone:
		reasons = append([]v1alpha1.Hold{hold}, reasons...)
	case c.Rules.RequireApproval == v1alpha1.ApprovalAlways, len(c.Waiting) > 0 && len(reasons) == 0:
		reasons = append(reasons, holdf(v1alpha1.HoldApprovalRequired, "", "this fix needs approval"))
	case len(reasons) == 0:
		p.Apply = whole
		return nil
	default:
		holdAll = len(c.Waiting) > 0
	}
	p.ApprovalReasons = reasons
	p.Held = whole
	if holdAll {
		return nil
	}

	safe := where(whole.Roots, func(urn string) bool {
		return !slices.ContainsFunc(reasons, func(h v1alpha1.Hold) bool { return h.URN == urn })
	})
	// A safe creation may need a dependent that is not safe, so the updates are also tried without the creations.
	updates := where(safe, func(urn string) bool {
		step, _ := stepOf(whole.Steps, urn)
		return !createsOrReplaces(step)
	})
	for _, roots := range [][]string{safe, updates} {
		if len(roots) == 0 || len(roots) == len(whole.Roots) {
			continue
		}
		part, err := c.previewPart(preview, roots)
		if _, failed := asPlanFailure(err); err != nil && !failed {
			return err
		}
		applied := part.Targets()
		includesUndeployed := slices.ContainsFunc(undeployed, func(h v1alpha1.Hold) bool {
			return slices.Contains(applied, h.URN)
		})
		if err == nil && !includesUndeployed && c.onlyUndoes(part, eligible) {
			p.Apply = part
			p.Held.Roots = where(whole.Roots, func(urn string) bool { return !slices.Contains(applied, urn) })
			p.Held.Steps = where(whole.Steps, func(s report.Step) bool { return !slices.Contains(applied, s.URN) })
			return nil
		}
	}
	return nil
}

func (c *Case) onlyUndoes(part Part, eligible []string) bool {
	stepless := func(urn string) bool { _, found := stepOf(part.Steps, urn); return !found }
	return len(c.approvalReasons(part, eligible)) == 0 && !slices.ContainsFunc(part.Roots, stepless)
}
