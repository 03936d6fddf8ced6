package cli

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/pko"
)

// A shell that waits for completions looks hung.
const completionTimeout = 5 * time.Second

var policyKind = v1alpha1.GroupVersion.WithKind(v1alpha1.DriftPolicyKind)

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	// It fails only for a flag that was never defined.
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, complete))
}

// completeStack completes the only argument of a command.
func (f *clusterFlags) completeStack(
	cmd *cobra.Command, args []string, prefix string,
) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return f.completeStacks(cmd, args, prefix)
}

func (f *clusterFlags) completeStacks(
	cmd *cobra.Command, args []string, prefix string,
) ([]string, cobra.ShellCompDirective) {
	return offer(f.namesOf(cmd.Context(), pko.StackKind), args, prefix)
}

func (f *clusterFlags) completePolicies(
	cmd *cobra.Command, args []string, prefix string,
) ([]string, cobra.ShellCompDirective) {
	return offer(f.namesOf(cmd.Context(), policyKind), args, prefix)
}

func (f *clusterFlags) completeNamespaces(
	cmd *cobra.Command, _ []string, prefix string,
) ([]string, cobra.ShellCompDirective) {
	return offer(f.namesOf(cmd.Context(), namespaceKind), nil, prefix)
}

func (f *clusterFlags) completeContexts(
	_ *cobra.Command, _ []string, prefix string,
) ([]string, cobra.ShellCompDirective) {
	config, err := f.config.ToRawKubeConfigLoader().RawConfig()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	return offer(slices.Sorted(maps.Keys(config.Contexts)), nil, prefix)
}

// namesOf gives nothing on an error, since a completion has nowhere to show one.
func (f *clusterFlags) namesOf(ctx context.Context, kind schema.GroupVersionKind) []string {
	*f.config.Timeout = completionTimeout.String()
	c, err := f.connect()
	if err != nil {
		return nil
	}
	objects, _ := c.listMetadata(ctx, kind, c.Namespace)
	return namesIn(objects)
}

func offer(names, given []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return slices.DeleteFunc(names, func(name string) bool {
		return !strings.HasPrefix(name, prefix) || slices.Contains(given, name)
	}), cobra.ShellCompDirectiveNoFileComp
}
