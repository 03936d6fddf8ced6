package cli

import (
	"github.com/spf13/cobra"

	"plumbline.dev/plumbline/internal/manager"
)

func newManagerCommand(app *App) *cobra.Command {
	options := manager.NewOptions()
	options.Clock = app.Clock
	cmd := &cobra.Command{
		Use:   "manager",
		Short: "Run the admission webhook and the reconcilers",
		Long: `Run the admission webhook and the reconcilers, until interrupted. The chart and
config/default run this in the cluster.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return manager.Run(cmd.Context(), options) },
	}
	options.BindFlags(cmd.Flags())
	return cmd
}
