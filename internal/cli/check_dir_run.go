package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/local"
	"plumbline.dev/plumbline/internal/render"
	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/runner"
)

// runAll fails only if it is interrupted.
func (d *dirCheck) runAll(ctx context.Context, app *App, checks []local.Check) ([]local.Result, error) {
	progress := app.progress()
	defer progress.Stop()
	var done atomic.Int32
	tell := func(step string) {
		if len(checks) > 1 {
			step = fmt.Sprintf("[%d/%d] %s", done.Load(), len(checks), step)
		}
		progress.Update(step)
	}

	var group errgroup.Group
	group.SetLimit(d.maxConcurrent)
	results := make([]local.Result, len(checks))
	programs := map[string]*sync.Mutex{}
	for i, check := range checks {
		program := cmp.Or(programs[check.Stack.Dir], &sync.Mutex{})
		programs[check.Stack.Dir] = program
		group.Go(func() (err error) {
			if results[i], err = d.runOne(ctx, app, check, program, tell); err == nil && len(checks) > 1 {
				done.Add(1)
				tell(results[i].Name + " " + render.CheckVerdict(&results[i].Status))
			}
			return err
		})
	}
	if group.Wait() != nil {
		return nil, errors.New("interrupted; nothing was changed")
	}
	return results, nil
}

func (d *dirCheck) runOne(ctx context.Context, app *App, check local.Check, program *sync.Mutex, tell func(string)) (local.Result, error) {
	if err := ctx.Err(); err != nil {
		return local.Result{}, err
	}
	check.Start = app.Clock.Now()
	dir, dirErr := filepath.Abs(check.Stack.Dir)
	if err := cmp.Or(check.Stack.Err, dirErr); err != nil {
		return check.Conclude(local.NotRun(err), check.Start), nil
	}

	name := check.Stack.Name()
	if d.isPlain() {
		name = check.Stack.Stack
	}
	inspection := check.Inspection()
	if d.timeout > 0 {
		inspection.Policy.Timeout = v1alpha1.Duration(d.timeout.String())
	}
	seen, err := inspection.Run(ctx, func(ctx context.Context, request report.Request) (*report.Report, error) {
		if request.Mode == report.ModePlan {
			// Some languages build the program in its folder, where two builds would clash.
			program.Lock()
			defer program.Unlock()
			tell("Comparing " + name + " with its program")
		} else {
			tell("Reading the resources of " + name)
		}
		ran := runner.Run(ctx, dir, request)
		return ran, ctx.Err()
	})
	if err != nil {
		return local.Result{}, err
	}
	return check.Conclude(seen.Assessment, app.Clock.Now()), nil
}
