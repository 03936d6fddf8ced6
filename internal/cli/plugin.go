package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"plumbline.dev/plumbline/internal/plugin"
)

func newPluginCommand(app *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plugin",
		Short: "Set up the Kubebuilder plugin " + plugin.Key,
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "install",
		Short: "Copy this program to where Kubebuilder looks for plugins",
		Long: `Copy this program to where Kubebuilder looks for plugins. That is
$EXTERNAL_PLUGINS_PATH, or else kubebuilder/plugins in your configuration
folder. Run it again after an upgrade.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			program, err := os.Executable()
			if err != nil {
				return err
			}
			target, err := plugin.Install(program)
			if err != nil {
				return fmt.Errorf("installing the plugin: %w; EXTERNAL_PLUGINS_PATH can name another folder", err)
			}
			fmt.Fprintf(app.Out, "Installed %s\nNext: kubebuilder init --plugins=%s --help\n", target, plugin.Key)
			return nil
		},
	})
	return cmd
}

// serveKubebuilder makes the root command the plugin, when that is what was started.
func serveKubebuilder(root *cobra.Command, app *App, args []string) {
	if len(args) == 1 && plugin.IsInstalledAs(args[0]) && !app.canAsk() {
		root.RunE = func(cmd *cobra.Command, _ []string) error {
			return plugin.Serve(cmd.Context(), app.In, app.Out, app.Err)
		}
	}
}
