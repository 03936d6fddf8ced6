package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/policy"
	"plumbline.dev/plumbline/internal/render"
	"plumbline.dev/plumbline/internal/schedule"
)

const maxFireTimes = 10000

func newScheduleCommand(app *App) *cobra.Command {
	var zoneName, afterText string
	var count int
	cmd := &cobra.Command{
		Use:   "schedule CRON",
		Short: "Show when a cron expression fires",
		Example: `  plumbline schedule "0 3 * * MON-FRI" --time-zone Europe/Berlin
  plumbline schedule @daily --after 2026-03-28T00:00:00Z --count 3 -o json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New(
					`give one cron expression, in quotes so that the shell leaves it alone: "*/15 * * * *"`)
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.Flags().StringVar(&zoneName, "time-zone", v1alpha1.DefaultTimeZone,
		"the IANA time zone that the expression is read in")
	cmd.Flags().StringVar(&afterText, "after", "", "start after this RFC 3339 time (default now)")
	cmd.Flags().IntVar(&count, "count", 5, "how many times to show")
	output := bindOutput(cmd)

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		zone, err := schedule.LoadZone(zoneName)
		if err != nil {
			return err
		}
		after := app.Clock.Now()
		if afterText != "" {
			if after, err = policy.ParseTime(afterText); err != nil {
				return fmt.Errorf("--after %q is not an RFC 3339 time, such as 2026-03-28T00:00:00Z", afterText)
			}
		}
		times, err := fireTimes(args[0], zone, after, count)
		if err != nil {
			return err
		}
		return printFireTimes(app, output.format, times, zone)
	}
	return cmd
}

func fireTimes(cron string, zone *time.Location, after time.Time, count int) ([]time.Time, error) {
	if count < 1 || count > maxFireTimes {
		return nil, fmt.Errorf("--count must be from 1 to %d", maxFireTimes)
	}
	parsed, err := schedule.Parse(cron, zone)
	if err != nil {
		return nil, fmt.Errorf("cron %.80q: %w", cron, err)
	}
	times := make([]time.Time, count)
	for i := range times {
		if after, err = parsed.Next(after); err != nil {
			return nil, err
		}
		if after.Year() > 9999 {
			return nil, errors.New("the fire times pass the year 9999; lower --count or --after")
		}
		times[i] = after
	}
	return times, nil
}

func printFireTimes(app *App, format string, times []time.Time, zone *time.Location) error {
	if isData(format) {
		return render.Object(app.Out, format, times)
	}
	rows := [][]string{{"LOCAL TIME", "UTC"}}
	for _, fire := range times {
		rows = append(rows, []string{fire.In(zone).Format("Mon 2006-01-02 15:04 MST"), fire.Format(time.RFC3339)})
	}
	return render.Table(app.Out, rows)
}
