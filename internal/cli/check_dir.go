package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/drift"
	"plumbline.dev/plumbline/internal/manifest"
	"plumbline.dev/plumbline/internal/render"
	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/runner"
)

// dirCheck checks a Pulumi project on this machine, with no cluster.
type dirCheck struct {
	dir, stack, policyFile string
	// timeout, if it is set, takes the place of the policy's.
	timeout time.Duration
}

func (d *dirCheck) bind(flags *pflag.FlagSet) {
	flags.StringVar(&d.dir, "dir", "", "check the Pulumi project in this folder, with the local Pulumi and credentials, instead of a Stack in the cluster")
	flags.StringVar(&d.stack, "stack", "", "with --dir: Pulumi's name for the stack")
	flags.StringVar(&d.policyFile, "policy", "", "with --dir: a DriftPolicy file whose rules to follow, or - for standard input")
}

// wanted reports whether any flag of a local check was given.
func (d *dirCheck) wanted() bool { return d.dir != "" || d.stack != "" || d.policyFile != "" }

func (d *dirCheck) run(ctx context.Context, app *App, output string) error {
	dir, err := d.validate()
	if err != nil {
		return err
	}
	var policy *v1alpha1.DriftPolicy
	if d.policyFile != "" {
		if policy, err = manifest.ReadPolicy(d.policyFile, app.In); err != nil {
			return err
		}
	}

	status := v1alpha1.DriftCheckStatus{Phase: v1alpha1.PhaseComplete, StartTime: new(metav1.NewTime(app.Clock.Now()))}
	d.assess(ctx, app, dir, policy.EffectiveSpec()).Record(&status)
	if ctx.Err() != nil {
		return errors.New("interrupted; nothing was changed")
	}
	status.CompletionTime = new(metav1.NewTime(app.Clock.Now()))
	if policy != nil {
		status.PolicyName = policy.Name
	}
	return printDirCheck(app, output, d.stack, &status)
}

// validate returns the project's folder as an absolute path.
func (d *dirCheck) validate() (string, error) {
	d.stack = strings.TrimSpace(d.stack)
	switch {
	case d.dir == "":
		return "", errors.New("--stack and --policy are for a local project; add --dir, or name a Stack in the cluster without them")
	case d.stack == "":
		return "", errors.New("--dir needs --stack; pulumi stack ls lists the project's stacks")
	}
	info, err := os.Stat(d.dir)
	if err != nil {
		return "", fmt.Errorf("--dir: %w", err)
	}
	if !info.IsDir() {
		return "", fmt.Errorf("--dir: %s is a file; give the folder that holds Pulumi.yaml", d.dir)
	}
	return filepath.Abs(d.dir)
}

func (d *dirCheck) assess(ctx context.Context, app *App, dir string, spec *v1alpha1.DriftPolicySpec) drift.Assessment {
	progress := app.progress()
	defer progress.Stop()

	// With no Stack object, a rule's stack is matched against the last part of Pulumi's name.
	rules := drift.RulesFor(spec, d.stack[strings.LastIndexByte(d.stack, '/')+1:])
	request := drift.Request(spec, d.stack)
	if d.timeout > 0 {
		request.TimeoutSeconds = int(math.Ceil(d.timeout.Seconds()))
	}
	progress.Update("Reading the resources of " + d.stack)
	evidence := drift.Evidence{Refresh: runner.Run(ctx, dir, request)}

	if evidence.NeedsProgram(rules) {
		progress.Update("Comparing " + d.stack + " with its program")
		request.Mode, request.Refresh = report.ModePlan, true
		evidence.Program = runner.Run(ctx, dir, request)
	}
	if evidence.NeedsProgramAgain(rules) {
		evidence.ProgramAgain = runner.Run(ctx, dir, request)
	}
	assessment := drift.Assess(evidence, rules)
	if assessment.ComparedWith == v1alpha1.CompareWithProgram {
		assessment.ComparisonNote = "The program in this folder was taken to be the one that is deployed"
	}
	return assessment
}

// printDirCheck prints the check of a local project, and ends with its exit code.
func printDirCheck(app *App, output, stack string, status *v1alpha1.DriftCheckStatus) error {
	var err error
	switch {
	case isData(output):
		err = render.Object(app.Out, output, status)
	case output == formatMarkdown:
		err = render.Markdown(app.Out, []render.Checked{{Stack: stack, Status: status}})
	default:
		page := app.text()
		page.Check(stack, status)
		err = page.Flush()
	}
	if err != nil {
		return err
	}
	return exitFor(status.Result)
}
