package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"

	"plumbline.dev/plumbline/internal/web"
)

const defaultUIPort = 7863

func newUICommand(app *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Serve a page that shows the drift of every Stack",
		Long: `Serve a read-only page on this machine's loopback address, until interrupted.

It reads the cluster with your own rights. Without -n or -A it shows every
namespace if you may read them all, and otherwise that of your context.`,
		Example: `  plumbline ui
  plumbline ui -n production --port 0`,
		Args: cobra.NoArgs,
	}
	flags := bindCluster(cmd).withAllNamespaces()
	port := cmd.Flags().Uint16("port", defaultUIPort, "port to listen on; 0 picks a free one")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// client-go would log each broken watch. The page says so in its own words.
		ctx := klog.NewContext(cmd.Context(), logr.Discard())
		c, err := flags.connect()
		if err != nil {
			return err
		}
		// From here on, neither the page nor its commands follow a switch of the current context.
		if config, _ := flags.config.ToRawKubeConfigLoader().RawConfig(); config.CurrentContext != "" && *flags.config.Context == "" {
			_ = cmd.Flags().Set("context", config.CurrentContext) // any string will do
		}
		listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(*port))))
		if errors.Is(err, syscall.EADDRINUSE) {
			return fmt.Errorf("port %d is in use: name another with --port, or pass --port 0 for any free one", *port)
		}
		if err != nil {
			return err
		}
		defer listener.Close()

		mirror, err := mirrorWidest(ctx, app, c)
		if err != nil {
			return err
		}
		site := web.Site{
			Cluster: cmp.Or(*flags.config.Context, c.Config.Host), Namespace: c.Namespace, Flags: flags.choiceOfCluster(), Command: c.command,
		}
		fmt.Fprintf(app.Out, "Showing %s at http://%s\n", site.Scope(), listener.Addr())
		app.notef("Press Ctrl-C to stop.")
		return web.Serve(ctx, listener, web.NewHandler(mirror, site))
	}
	return cmd
}

// mirrorWidest follows all that the flags and the user's rights allow, and leaves that scope in c.
func mirrorWidest(ctx context.Context, app *App, c *cluster) (*web.Mirror, error) {
	progress := app.progress()
	defer progress.Stop()
	progress.Update("Reading Stacks")
	follow := func(namespace string) (*web.Mirror, error) {
		c.Namespace = namespace
		return web.Follow(ctx, func() (web.Cluster, error) {
			fresh, err := c.flags.connect()
			if err != nil {
				return web.Cluster{}, err
			}
			fresh.Namespace = namespace
			return web.Cluster{Client: fresh, Namespace: namespace, Namespaces: fresh.namespaces}, nil
		}, app.Clock)
	}
	own := c.Namespace
	if !c.flags.namespaceGiven() && own != "" {
		if mirror, err := follow(""); !apierrors.IsForbidden(err) {
			return mirror, err
		}
	}
	return follow(own)
}
