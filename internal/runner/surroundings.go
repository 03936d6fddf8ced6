package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"plumbline.dev/plumbline/internal/report"
)

const optionPrefix = "PULUMI_OPTION_"

// harmlessOptions change how an update runs or prints, and not what it touches.
var harmlessOptions = []string{
	"PARALLEL", "COLOR", "EMOJI", "DIFF", "MESSAGE", "NON_INTERACTIVE", "VERBOSE", "LOGTOSTDERR", "LOGFLOW", "YES", "SKIP_PREVIEW",
	"CONTINUE_ON_ERROR", "SUPPRESS_OUTPUTS", "SUPPRESS_PERMALINK", "SUPPRESS_PROGRESS", "SHOW_CONFIG", "SHOW_SAMES", "SHOW_READS",
	"SHOW_REPLACEMENT_STEPS", "SHOW_POLICY_REMEDIATIONS", "FULLY_QUALIFY_STACK_NAMES",
}

// unsafeOptions names the variables that an Update would get as flags, and that no preview of ours has.
func unsafeOptions(environment []string) (names []string) {
	for _, entry := range environment {
		name, _, _ := strings.Cut(entry, "=")
		if option, isOption := strings.CutPrefix(name, optionPrefix); isOption && !slices.Contains(harmlessOptions, option) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// describeSurroundings adds what the pod and the project say of how far the run can be trusted.
func (c *collector) describeSurroundings(pulumi *cli) {
	c.report.UnsafeOptions = unsafeOptions(os.Environ())
	if project := findProject(pulumi.dir); project != nil && project.Options != nil {
		c.report.AlwaysRefreshes = project.Options.Refresh == "always"
	}
	if pulumi.ran && pulumi.version.LT(firstWithoutLock) {
		c.report.OldPulumi = pulumi.version.String()
	}
}

// changedSince reports whether an update that changed anything has ended since then. If the history cannot be read, one may have.
func (c *cli) changedSince(ctx context.Context, stack string, then time.Time) bool {
	const most = 30
	var printed strings.Builder
	end := c.execute(ctx, &printed, nil, "stack", "history", "--json", fmt.Sprint("--page-size=", most), "--stack", stack)
	var updates []struct {
		Kind, Result    string
		EndTime         time.Time
		ResourceChanges map[string]int
	}
	if end.err != nil || json.Unmarshal([]byte(printed.String()), &updates) != nil {
		return true
	}
	for _, update := range updates {
		switch {
		case update.EndTime.IsZero():
			// It has not ended, and the manager sees that for itself.
		case update.EndTime.Before(then.Truncate(time.Second)):
			return false
		case update.Result != "succeeded":
			return true
		}
		for op, count := range update.ResourceChanges {
			if count > 0 && op != "same" && op != "read" {
				return true
			}
		}
	}
	return len(updates) == most
}

// history answers a request in ModeHistory.
func history(ctx context.Context, dir string, request report.Request) *report.Report {
	ctx, cancel := context.WithTimeout(ctx, exportTimeout)
	defer cancel()
	pulumi := &cli{dir: dir, environment: newEnvironment()}
	answer := &report.Report{Version: report.Version, Mode: request.Mode, Failure: pulumi.find()}
	answer.Finished = answer.Failure == nil
	answer.Unchanged = answer.Finished && !pulumi.changedSince(ctx, request.Stack, request.Since)
	return answer
}
