package cli

import "testing"

func TestScheduleCommand(t *testing.T) {
	for _, test := range []offlineCase{
		{args: []string{"schedule", "30 2 * * *", "--time-zone=Europe/Berlin", "--count=2"},
			stdout: `LOCAL TIME                  UTC
Sat 2026-03-28 02:30 CET    2026-03-28T01:30:00Z
Sun 2026-03-29 03:00 CEST   2026-03-29T01:00:00Z
`},
		{
			args:   []string{"schedule", "@daily", "--after=2028-02-28T20:00:00+02:00", "--count=1", "-o", "json"},
			stdout: "[\n    \"2028-02-29T00:00:00Z\"\n]\n",
		},
		{
			args: []string{"schedule", "60 * * * *"}, code: 1,
			stderr: "error: cron \"60 * * * *\": minute 60 is outside 0-59\n",
		},
		{
			args: []string{"schedule", "@daily", "--time-zone=utc"}, code: 1,
			stderr: "error: unknown time zone \"utc\"; did you mean UTC?\n",
		},
		{
			args: []string{"schedule", "@daily", "--count=0"}, code: 1,
			stderr: "error: --count must be from 1 to 10000\n",
		},
		{
			args: []string{"schedule", "@daily", "--after=now"}, code: 1,
			stderr: "error: --after \"now\" is not an RFC 3339 time, such as 2026-03-28T00:00:00Z\n",
		},
		{
			args: []string{"schedule", "@yearly", "--after=9998-06-01T00:00:00Z"}, code: 1,
			stderr: "error: the fire times pass the year 9999; lower --count or --after\n",
		},
		{
			args: []string{"schedule", "0", "3"}, code: 1,
			stderr: "error: give one cron expression, in quotes so that the shell leaves it alone: \"*/15 * * * *\"\n",
		},
	} {
		test.check(t)
	}
}
