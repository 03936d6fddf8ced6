package remedy

import (
	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/report"
)

// Adopt plans how to keep the live values. A resource can be written into the
// state only if up would then leave it alone.
func (c *Case) Adopt(preview Previewer) (*Proposal, error) {
	return c.propose(func(p *Proposal) error {
		chosen, skipped := c.choose(c.skipUntargetable)
		p.SkipReasons = skipped
		if hold, gone := c.mostlyGone(); gone {
			p.SkipReasons = append([]v1alpha1.Hold{hold}, p.SkipReasons...)
			return nil
		}
		if len(chosen) == 0 {
			return nil
		}
		steps, err := preview.steps(Ask{Targets: chosen})
		if err != nil {
			return err
		}
		for _, urn := range chosen {
			step, found := stepOf(steps, urn)
			if !found {
				p.Apply.Roots = append(p.Apply.Roots, urn)
				continue
			}
			p.Edits = append(p.Edits, edits(step)...)
			p.SkipReasons = append(p.SkipReasons, holdf(v1alpha1.HoldProgramDiffers, urn,
				"the program would put %s back on its next deployment: change it as programEdits lists", report.URNName(urn)))
		}
		return nil
	})
}

// edits turns a step around: what it would do to the live resource is what the program must stop asking for.
func edits(step report.Step) []v1alpha1.ProgramEdit {
	switch step.Op {
	case report.OpCreate:
		return []v1alpha1.ProgramEdit{{URN: step.URN, Change: v1alpha1.ChangeRemoved}}
	case report.OpDelete:
		return []v1alpha1.ProgramEdit{{URN: step.URN, Change: v1alpha1.ChangeAdded}}
	}
	var edits []v1alpha1.ProgramEdit
	for _, d := range step.Differences {
		if !d.Unknown {
			edits = append(edits, v1alpha1.ProgramEdit{URN: step.URN, Path: d.Path, Change: v1alpha1.Change(d.Change.Reversed()), Value: d.Old})
		}
	}
	return edits
}
