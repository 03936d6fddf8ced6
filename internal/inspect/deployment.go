package inspect

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/drift"
	"plumbline.dev/plumbline/internal/gate"
	"plumbline.dev/plumbline/internal/remedy"
	"plumbline.dev/plumbline/internal/report"
)

// PreviewDeployment finds what the program in the pod would do to the held live values.
// A deployment that writes no held resource takes one preview.
func (i Inspection) PreviewDeployment(ctx context.Context, run Runner) (gate.Outcome, error) {
	holds := gate.HoldsAmong(i.Exceptions)
	request := i.request(remedy.PreviewRequest{Targets: i.Stack.Targets, Dependents: i.Stack.TargetDependents})
	request.Mode = report.ModePlan
	request.Refresh = i.Stack.Refresh
	request.RunProgram = false // PKO drops it from an up
	preview, err := run(ctx, request)
	if err == nil && preview.AlwaysRefreshes && !request.Refresh {
		request.Refresh = true
		preview, err = run(ctx, request)
	}
	if err != nil {
		return gate.Outcome{}, err
	}
	if err := whyUnusable(preview); err != nil {
		return gate.Outcome{}, err
	}
	writes := holds.WritesOf(preview, i.Stack.AlwaysReplaces())
	if len(writes) == 0 {
		return gate.Outcome{}, nil
	}

	// The hold may be newer than the last check, so the live values are read now.
	seen, err := i.assess(ctx, run, masking{})
	if err != nil {
		return gate.Outcome{}, err
	}
	for urn := range writes {
		if !seen.Read(urn) && seen.Reason != v1alpha1.ReasonNotDeployed {
			return gate.Outcome{}, &Failure{Reason: v1alpha1.ReasonIncomplete, Message: "The held live values could not be read. " + seen.Cause}
		}
	}
	atStake := holds.AtStake(&seen, writes)
	if len(atStake) == 0 {
		return gate.Outcome{}, nil
	}

	request.Refresh = true
	request.AsWritten = slices.Sorted(maps.Keys(writes))
	fromLive, err := run(ctx, request)
	if err != nil {
		return gate.Outcome{}, err
	}
	if err := whyUnusable(fromLive); err != nil {
		return gate.Outcome{}, err
	}
	return gate.Judge(atStake, writes, fromLive), nil
}

// whyUnusable is nil for a preview that shows all that the deployment will do.
func whyUnusable(preview *report.Report) error {
	switch {
	case len(preview.UnsafeOptions) > 0:
		options := strings.Join(preview.UnsafeOptions, ", ")
		return &Failure{Reason: v1alpha1.ReasonIncomplete, Message: "The workspace sets " + options + ", which gives a deployment flags that no preview has"}
	case preview.Failure == nil && len(preview.Unread) > 0:
		first := preview.Unread[0]
		return &Failure{Reason: first.Reason, Message: report.URNName(first.URN) + ": " + drift.Explain(first.Failure)}
	case preview.Failure != nil, preview.ExportFailure != nil:
		failure := cmp.Or(preview.Failure, preview.ExportFailure)
		return &Failure{Reason: failure.Reason, Message: drift.Explain(*failure)}
	case !preview.Finished || preview.Truncated:
		return &Failure{Reason: v1alpha1.ReasonIncomplete, Message: "Pulumi did not account for every resource"}
	}
	return nil
}
