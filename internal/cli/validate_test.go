package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	clocktesting "k8s.io/utils/clock/testing"
)

// offlineCase is a command that needs no cluster, and all that it prints.
type offlineCase struct {
	args           []string
	stdin          string
	stdout, stderr string
	code           int
}

func (c offlineCase) check(t *testing.T) {
	t.Helper()
	var stdout, stderr strings.Builder
	now := clocktesting.NewFakeClock(time.Date(2026, 3, 27, 12, 0, 0, 0, time.UTC))
	code := run(t.Context(), &App{In: strings.NewReader(c.stdin), Out: &stdout, Err: &stderr, Clock: now},
		append([]string{"plumbline"}, c.args...))
	if code != c.code || stdout.String() != c.stdout || stderr.String() != c.stderr {
		t.Errorf("%q: exit code %d, want %d\nstdout:\n%swant:\n%sstderr:\n%swant:\n%s",
			c.args, code, c.code, &stdout, c.stdout, &stderr, c.stderr)
	}
}

func TestValidateCommand(t *testing.T) {
	const valid = `apiVersion: drift.plumbline.dev/v1alpha1
kind: DriftPolicy
metadata: {name: prod, namespace: infra}
spec:
  stackSelector: {}
  schedules: [{cron: "0 3 * * *"}]
`
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"good/a.YAML":        valid,
		"good/notes.txt":     "{",
		"good/.hidden/b.yml": "{",
		"bad.yaml":           strings.Replace(valid, "0 3", "0 24", 1),
	} {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}

	for _, test := range []offlineCase{
		{args: []string{"validate", "good"}, stdout: "good/a.YAML: DriftPolicy infra/prod is valid\n"},
		{args: []string{"validate", "-f", "-"}, stdin: valid, stdout: "<stdin>: DriftPolicy infra/prod is valid\n"},
		{
			args: []string{"validate", "-"}, stdin: "apiVersion: v1\nkind: Namespace",
			stderr: "Warning: found no policy, check or exception to validate\n",
		},
		{args: []string{"validate"}, code: 1, stderr: "error: name a file or a folder, or - for standard input\n"},
		{
			args: []string{"validate", "missing.yaml"}, code: 1,
			stderr: "error: open missing.yaml: no such file or directory\n",
		},
		{
			args: []string{"validate", "bad.yaml", "good"}, code: 1,
			stdout: "good/a.YAML: DriftPolicy infra/prod is valid\n",
			stderr: `bad.yaml:6: DriftPolicy infra/prod: spec.schedules[0].cron: Invalid value: "0 24 * * *": hour 24 is outside 0-23` + "\n",
		},
	} {
		test.check(t)
	}
}
