// Package cli is the plumbline command tree. Each command uses the Kubernetes API with the rights of its user.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"k8s.io/utils/clock"

	"plumbline.dev/plumbline/internal/quietstart"
	"plumbline.dev/plumbline/internal/render"
)

// Version is set by the linker in a release.
var Version = "dev"

// App has the streams and the clock that commands use.
type App struct {
	In    io.Reader
	Out   io.Writer
	Err   io.Writer
	Clock clock.WithTicker
}

// Main runs the command line in args, and returns the exit code.
func Main(args []string, in io.Reader, out, errOut io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal asks a command to tidy up. A second one ends it.
	context.AfterFunc(ctx, stop)
	return run(ctx, &App{In: in, Out: out, Err: errOut, Clock: clock.RealClock{}}, args)
}

func run(ctx context.Context, app *App, args []string) int {
	root := newRootCommand(app)
	serveKubebuilder(root, app, args)
	root.SetArgs(adaptToName(root, args[0], args[1:]))
	cmd, err := root.ExecuteContextC(ctx)
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if err != nil {
		if output := cmd.Flags().Lookup("output"); output != nil && output.Value.String() == formatMarkdown {
			_ = render.MarkdownFailure(app.Out, err.Error(), app.Clock.Now()) // the error is printed next in any case
		}
		fmt.Fprintln(app.Err, "error:", render.SafeLines(err.Error(), ""))
		if advice := advice(err); advice != "" {
			fmt.Fprintln(app.Err, advice)
		}
		return 1
	}
	return 0
}

func init() {
	quietstart.Restore()
	// Help lists commands as they are added, the most used first.
	cobra.EnableCommandSorting = false
}

func newRootCommand(app *App) *cobra.Command {
	root := &cobra.Command{
		Use:   "plumbline",
		Short: "Detect and safely fix drift in Pulumi Stacks on Kubernetes",
		Long: `Detect and safely fix drift in Pulumi Stacks on Kubernetes.

A policy checks Stacks on a schedule. A check compares live resources with what
Pulumi deployed, and each difference is a finding. A fix puts them back, and a
risky plan waits for approval. Start with "status".`,
		Version:       Version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetIn(app.In)
	root.SetOut(app.Out)
	root.SetErr(app.Err)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nSee \"%s --help\"", err, cmd.CommandPath())
	})

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Look at drift", newStatusCommand(app), newDiffCommand(app), newFindingsCommand(app),
		newCheckCommand(app), newHistoryCommand(app), newReportCommand(app), newUICommand(app))
	group("Act on drift",
		newRemediateCommand(app), newApproveCommand(app), newDeclineCommand(app), newAcceptCommand(app), newAdoptCommand(app),
		newHoldCommand(app), newReleaseCommand(app), newExtendCommand(app), newSuspendCommand(app), newResumeCommand(app))
	group("Work with files", newValidateCommand(app), newScheduleCommand(app), newPluginCommand(app))
	group("Run an installation", newManagerCommand(app), newDoctorCommand(app), newCleanupCommand(app))
	return root
}
