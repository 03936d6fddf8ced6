package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/fleet"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/policy"
	"plumbline.dev/plumbline/internal/render"
)

const freezeReasonLimit = 500

func newHoldCommand(app *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hold (STACK... | -l SELECTOR | --whole-namespace) --for DURATION",
		Short: "Stop every fix for a while, to keep a hotfix or during a freeze",
		Long: `Stop every fix of some Stacks, or in a whole namespace, approved or not.
Checks go on. The hold ends by itself, or with "release".`,
		Example: `  plumbline hold network --for 12h --reason "hotfix for INC-4211"
  plumbline hold --whole-namespace -n production --for 7d --reason "year-end freeze"`,
	}
	choice, span := bindFreezeChoice(cmd), &spanFlag{}
	cmd.Flags().Var(span, "for", "how long to hold, as in 90m, 12h or 7d (required)")
	reason := cmd.Flags().String("reason", "", "why, for whoever comes across the hold")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if span.Duration == 0 {
			return errors.New("say how long to hold, as in --for 12h")
		}
		if len(*reason) > freezeReasonLimit {
			return fmt.Errorf("--reason has %d bytes, and the limit is %d: link to the details instead",
				len(*reason), freezeReasonLimit)
		}
		ctx, now := cmd.Context(), app.Clock.Now()
		c, held, err := choice.resolve(ctx, names)
		if err != nil {
			return err
		}
		until := now.Add(span.Duration)
		err = held.each(func(object client.Object, name string) error {
			before, wasHeld := policy.FreezeOn(object, now)
			err := c.setFreeze(ctx, object, until.UTC().Format(time.RFC3339), strings.TrimSpace(*reason))
			if err != nil {
				return fmt.Errorf("%s is not on hold: %w", name, err)
			}
			fmt.Fprintf(app.Out, "%s is on hold until %s\n", name, render.Moment(until, now))
			if wasHeld {
				app.notef("Before, it was %s.", before)
			}
			return nil
		})
		warnWhatNoHoldStops(ctx, app, c, held.stacks)
		return err
	}
	return cmd
}

func newReleaseCommand(app *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "release (STACK... | -l SELECTOR | --whole-namespace)",
		Short: "End a hold, so that fixes may run again",
		Example: `  plumbline release network
  plumbline release --whole-namespace -n production`,
	}
	choice := bindFreezeChoice(cmd)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		ctx, now := cmd.Context(), app.Clock.Now()
		c, held, err := choice.resolve(ctx, names)
		if err != nil {
			return err
		}
		err = held.each(func(object client.Object, name string) error {
			state := "was not on hold"
			if _, wasHeld := policy.FreezeOn(object, now); wasHeld {
				state = "released"
			}
			if err := c.setFreeze(ctx, object, "", ""); err != nil {
				return fmt.Errorf("%s was not released: %w", name, err)
			}
			fmt.Fprintln(app.Out, name, state)
			return nil
		})
		if err == nil {
			warnOfRemainingFreezes(ctx, app, c, held)
		}
		return err
	}
	return cmd
}

// freezeChoice is the flags that say what to hold or release.
type freezeChoice struct {
	flags          *clusterFlags
	selector       *string
	wholeNamespace *bool
}

func bindFreezeChoice(cmd *cobra.Command) freezeChoice {
	choice := freezeChoice{
		flags:    bindCluster(cmd),
		selector: bindSelector(cmd, "Stacks"),
		wholeNamespace: cmd.Flags().Bool("whole-namespace", false,
			cmd.Name()+" the Namespace itself, which covers every Stack in it"),
	}
	cmd.ValidArgsFunction = choice.flags.completeStacks
	return choice
}

// freezeTargets are some Stacks, or a Namespace with the Stacks that it covers.
type freezeTargets struct {
	namespace *metav1.PartialObjectMetadata
	stacks    []pko.Stack
}

func (h freezeChoice) resolve(ctx context.Context, names []string) (*cluster, freezeTargets, error) {
	var targets freezeTargets
	if (len(names) > 0 || *h.selector != "") == *h.wholeNamespace {
		return nil, targets, fmt.Errorf(
			"say what to %s, with one of: the names of Stacks, -l SELECTOR, or --whole-namespace", h.flags.cmd.Name())
	}
	c, err := h.flags.connect()
	if err != nil {
		return nil, targets, err
	}
	targets.stacks, err = c.stacks(ctx, names, *h.selector)
	if !*h.wholeNamespace {
		if err == nil && len(targets.stacks) == 0 {
			err = errors.New(c.noneFound("Stacks", *h.selector))
		}
		return c, targets, err
	}
	// The Stacks serve only for warnings here, so a freeze does not depend on reading them.
	namespaces, err := c.namespaces(ctx)
	if err != nil {
		return nil, targets, err
	}
	targets.namespace = &namespaces[0]
	return c, targets, nil
}

// each goes on past a failure, so that one refusal does not leave the rest as they were.
func (t freezeTargets) each(do func(object client.Object, name string) error) error {
	if t.namespace != nil {
		return do(t.namespace, "Namespace "+t.namespace.Name)
	}
	var failures []error
	for i := range t.stacks {
		failures = append(failures, do(&t.stacks[i], "Stack "+qualified(t.stacks[i].Namespace, t.stacks[i].Name)))
	}
	return errors.Join(failures...)
}

// setFreeze writes the two annotations of a freeze. An empty value removes its annotation.
func (c *cluster) setFreeze(ctx context.Context, object client.Object, until, reason string) error {
	annotations := map[string]*string{}
	for name, value := range map[string]string{
		v1alpha1.AnnotationHoldUntil: until, v1alpha1.AnnotationHoldReason: reason,
	} {
		annotations[name] = nil
		if value != "" {
			annotations[name] = &value
		}
	}
	patch, err := json.Marshal(map[string]map[string]map[string]*string{"metadata": {"annotations": annotations}})
	if err != nil {
		return err
	}
	object.SetAnnotations(nil) // or decoding the answer would keep the ones that are gone
	return c.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch))
}

func warnWhatNoHoldStops(ctx context.Context, app *App, c *cluster, stacks []pko.Stack) {
	for i := range stacks {
		if stacks[i].RevertsDrift() {
			app.warnf("the hold will not keep a hotfix in %s. The Stack sets continueResyncOnCommitMatch and refresh, "+
				"so PKO itself reverts drift on a timer. Turn one of them off.", stacks[i].Name)
		}
	}
	// The freeze is set by now, and applies whether or not checks can be read.
	_ = c.eachCheck(ctx, stacks, func(check *v1alpha1.DriftCheck) {
		if check.Status.Phase == v1alpha1.PhaseRemediating {
			app.warnf("a fix of %s is under way (%s). A hold cannot stop an update that PKO has started.",
				check.Spec.StackRef.Name, check.Name)
		}
	})
}

func warnOfRemainingFreezes(ctx context.Context, app *App, c *cluster, released freezeTargets) {
	now := app.Clock.Now()
	warn := func(stack *pko.Stack, freezes []fleet.Freeze) {
		for _, freeze := range freezes {
			app.warnf("%s is still not fixed, as %s\nTo end that: %s", stack.Name, render.FreezeSentence(freeze, now),
				c.command(freeze.Release(stack.Namespace, stack.Name)...))
		}
	}
	if released.namespace == nil {
		warn(&released.stacks[0], c.freezesOn(ctx, &released.stacks[0], now))
		return
	}
	for i := range released.stacks {
		warn(&released.stacks[i], fleet.FreezesOn(&released.stacks[i], nil, now))
	}
}
