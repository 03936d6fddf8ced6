package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func newDeclineCommand(app *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "decline STACK --reason TEXT",
		Short: "Decline a Stack's plan that waits for approval",
		Long: `Decline the plan that waits for approval. Its check ends as Declined, with who
declined it and why. The drift is still reported, and no scheduled check offers
that plan again until the drift changes.`,
		Example: `  plumbline decline network -n production --reason "the replacement needs a window"`,
		Args:    oneStack,
	}
	flags := bindFix(cmd)
	reason := cmd.Flags().String("reason", "", "why, for whoever comes across it (required)")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if strings.TrimSpace(*reason) == "" {
			return errors.New(`say why, as in --reason "the replacement needs a window"`)
		}
		if err := checkReason(*reason); err != nil {
			return err
		}
		ctx := cmd.Context()
		f, err := flags.open(ctx, app, args[0])
		if err != nil {
			return err
		}
		if err := f.findWaiting(ctx, ""); err != nil {
			return err
		}
		read := f.check.DeepCopy()
		f.check.Spec.Declined = strings.TrimSpace(*reason)
		if err := f.cluster.Patch(ctx, f.check, client.MergeFromWithOptions(read, client.MergeFromWithOptimisticLock{})); err != nil {
			return fmt.Errorf("declining the plan for %s: %w", f.name(), err)
		}
		// The drift remains, as was asked, so that is no failure.
		if err := f.finish(ctx); !errors.Is(err, exitDrifted) {
			return err
		}
		return nil
	}
	return cmd
}
