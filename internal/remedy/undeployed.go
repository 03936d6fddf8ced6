package remedy

import (
	"slices"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/report"
)

// stateComparisonFailed comes before Pulumi's error, which may read differently each time.
const stateComparisonFailed = "comparing the program with the state failed"

// undeployed gives an approval reason for each target whose program differs from the state. That takes a
// preview without a refresh, because no report has a secret's value or the order of a list.
func (c *Case) undeployed(preview Previewer, part Part, reasons []v1alpha1.Hold) ([]v1alpha1.Hold, error) {
	alreadyHeld := func(urn string) bool {
		return slices.ContainsFunc(reasons, func(h v1alpha1.Hold) bool {
			return h.URN == urn &&
				(h.Reason == v1alpha1.HoldUndeployedChange || h.Reason == v1alpha1.HoldChangesProvider)
		})
	}
	asked := where(part.Targets(), c.comparedWithState)
	if len(asked) == 0 {
		return nil, nil
	}
	steps, err := preview.steps(Ask{Targets: asked, FromState: true})
	_, failed := asPlanFailure(err)
	if err != nil && !failed {
		return nil, err
	}
	var holds []v1alpha1.Hold
	for _, urn := range asked {
		name := report.URNName(urn)
		planned, _ := stepOf(part.Steps, urn)
		switch step, differs := stepOf(steps, urn); {
		case hasSecret(step):
			holds = append(holds, holdf(v1alpha1.HoldUndeployedChange, urn,
				"%s would get a secret that PKO has not deployed", name))
		case alreadyHeld(urn):
		case failed:
			holds = append(holds, holdf(v1alpha1.HoldUndeployedChange, urn,
				"%s might get a change that PKO has not deployed: %s: %s", name, stateComparisonFailed, err))
		case differs && !onlyVaries(step, planned):
			holds = append(holds, holdf(v1alpha1.HoldUndeployedChange, urn,
				"%s has a change in the program that PKO has not deployed and the plan does not show, "+
					"such as the order of a list", name))
		}
	}
	return holds, nil
}

func hasSecret(step report.Step) bool {
	return slices.ContainsFunc(step.Differences, func(d report.Difference) bool { return d.Secret })
}

// comparedWithState is false where the state may hold drift, and the program is what a resource must match.
func (c *Case) comparedWithState(urn string) bool {
	touchedByFixes := slices.Concat(c.Drift.Unverified, c.Drift.Watched)
	rewritten := slices.ContainsFunc(touchedByFixes, func(u v1alpha1.UnverifiedResource) bool {
		return u.URN == urn
	})
	return !rewritten && c.Drift.ComparedWith != v1alpha1.CompareWithProgram
}
