package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/api/v1alpha1"
)

func newSuspendCommand(app *App) *cobra.Command {
	return suspension(app, true, &cobra.Command{
		Use:   "suspend (POLICY... | -l SELECTOR | --all)",
		Short: "Stop a policy's checks and automatic fixes",
		Long: `Stop a policy's scheduled checks and automatic fixes until it is resumed.
To stop fixes and keep detecting, use "hold".`,
		Example: `  plumbline suspend production -n production
  plumbline suspend --all -A`,
	})
}

func newResumeCommand(app *App) *cobra.Command {
	return suspension(app, false, &cobra.Command{
		Use:     "resume (POLICY... | -l SELECTOR | --all)",
		Short:   "Start a suspended policy again",
		Example: `  plumbline resume production -n production`,
	})
}

func suspension(app *App, suspend bool, cmd *cobra.Command) *cobra.Command {
	flags, selector := bindCluster(cmd).withAllNamespaces(), bindSelector(cmd, "policies")
	all := cmd.Flags().Bool("all", false, cmd.Name()+" every policy in the namespace")
	cmd.ValidArgsFunction = flags.completePolicies
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if (len(names) > 0 || *selector != "") == *all {
			return fmt.Errorf(
				"say what to %s, with one of: the names of DriftPolicies, -l SELECTOR, or --all", cmd.Name())
		}
		c, err := flags.connect()
		if err != nil {
			return err
		}
		policies, err := c.policies(cmd.Context(), names, *selector)
		if err != nil {
			return err
		}
		if len(policies) == 0 {
			return errors.New(c.noneFound("DriftPolicies", *selector))
		}
		// One refusal must not leave the rest running.
		var failures []error
		for i := range policies {
			failures = append(failures, setSuspended(cmd.Context(), app, c, &policies[i], suspend))
		}
		return errors.Join(failures...)
	}
	return cmd
}

func (c *cluster) policies(ctx context.Context, names []string, selector string) ([]v1alpha1.DriftPolicy, error) {
	if err := c.checkChoice(names, selector); err != nil {
		return nil, err
	}
	list := v1alpha1.DriftPolicyList{Items: make([]v1alpha1.DriftPolicy, len(names))}
	for i, name := range names {
		if err := c.getNamed(ctx, policyKind, name, &list.Items[i]); err != nil {
			return nil, err
		}
	}
	if len(names) > 0 {
		return list.Items, nil
	}
	matching, err := parseSelector(selector)
	if err != nil {
		return nil, err
	}
	err = c.List(ctx, &list, client.InNamespace(c.Namespace), matching)
	return list.Items, err
}

func setSuspended(ctx context.Context, app *App, c *cluster, policy *v1alpha1.DriftPolicy, suspend bool) error {
	name, state := qualified(policy.Namespace, policy.Name), "resumed"
	if suspend {
		state = "suspended"
	}
	if policy.Spec.Suspend == suspend {
		fmt.Fprintf(app.Out, "DriftPolicy %s is already %s\n", name, state)
		return nil
	}
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"suspend":%t}}`, suspend))
	if err := c.Patch(ctx, policy, patch); err != nil {
		return fmt.Errorf("%s was not %s: %w", name, state, err)
	}
	fmt.Fprintf(app.Out, "DriftPolicy %s %s\n", name, state)
	if tool := syncedBy(policy); tool != "" {
		app.warnf("%s syncs %s. If Git sets its spec.suspend, the next sync undoes this.", tool, name)
	}
	return nil
}

func syncedBy(object client.Object) string {
	switch {
	case object.GetLabels()["kustomize.toolkit.fluxcd.io/name"] != "":
		return "Flux"
	case object.GetAnnotations()["argocd.argoproj.io/tracking-id"] != "":
		return "Argo CD"
	}
	return ""
}
