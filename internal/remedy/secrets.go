package remedy

import (
	"slices"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/report"
)

// undeployedSecrets holds a step that might write a secret which PKO has not deployed. No report
// has a secret's value, so Pulumi is asked whether the program's is still the one in the state.
func (c *Case) undeployedSecrets(preview Previewer, part Part) ([]v1alpha1.Hold, error) {
	blind := where(part.Roots, func(urn string) bool {
		step, _ := stepOf(part.Steps, urn)
		return (step.Op == report.OpCreate || hasSecret(step)) && c.expectsState(urn)
	})
	if len(blind) == 0 {
		return nil, nil
	}
	steps, err := preview.steps(Ask{Targets: blind, FromState: true})
	_, failed := asPlanFailure(err)
	if err != nil && !failed {
		return nil, err
	}
	var holds []v1alpha1.Hold
	for _, urn := range blind {
		switch step, _ := stepOf(steps, urn); {
		case failed:
			holds = append(holds, holdf(v1alpha1.HoldUndeployedChange, urn, "%s might get a secret that PKO has not deployed: comparing it with the state failed: %s", report.URNName(urn), err))
		case hasSecret(step):
			holds = append(holds, holdf(v1alpha1.HoldUndeployedChange, urn, "%s would get a secret that PKO has not deployed", report.URNName(urn)))
		}
	}
	return holds, nil
}

func hasSecret(step report.Step) bool {
	return slices.ContainsFunc(step.Differences, func(d report.Difference) bool { return d.Secret })
}

// expectsState is false where the state may hold drift, and the program is what a resource must match.
func (c *Case) expectsState(urn string) bool {
	rewritten := slices.ContainsFunc(slices.Concat(c.Drift.Unverified, c.Drift.Watched), func(u v1alpha1.UnverifiedResource) bool { return u.URN == urn })
	return !rewritten && c.Drift.ComparedWith != v1alpha1.CompareWithProgram
}
