package manifest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"
)

const sample = `apiVersion: drift.plumbline.dev/v1alpha1
kind: DriftPolicy
metadata:
  name: production
spec:
  stackSelector: {}
  schedules:
  - cron: "0 3 * * *"
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const other = "apiVersion: v1\nkind: ConfigMap\nmeta" +
		"data: {name: a}\ndata:\n  a: |\n    ---\n    kind: DriftPolicy\n"
	asJSON := string(must(yaml.YAMLToJSON([]byte(sample))))
	want := must(ReadPolicy(Stdin, strings.NewReader(sample)))
	for name, content := range map[string]string{
		"CRLF":             strings.ReplaceAll("---\n"+other+"---\n"+sample, "\n", "\r\n"),
		"BOM":              "\ufeff" + sample,
		"joined with BOMs": "\ufeff" + other + "\ufeff---\n" + sample,
		"UTF-16LE":         must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)),
		"UTF-16BE":         must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(sample)),
		"many documents":   "# empty\n---\n" + other + "--- # ours\n" + sample + "...\n---\n- {op: add}\n---",
		"a directive":      "%YAML 1.1\n---\n" + sample,
		"JSON with tabs":   strings.ReplaceAll(asJSON, ",", ",\n\t"),
		"a JSON stream":    `{"kind": "Secret"}` + "\n" + asJSON,
		"a List":           `{"apiVersion": "v1", "kind": "List", "items": [{"kind": "Secret"}, ` + asJSON + `]}`,
		"nulls and status": sample + "  ignore:\n  timeZone: ~\nstatus: {anything: 1}\n",
		"another vendor's": "apiVersion: example.com/v1\nkind: DraftPolicy\n---\n" + sample,
	} {
		got, err := ReadPolicy(Stdin, strings.NewReader(content))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestFilesThatAreRefused(t *testing.T) {
	for want, content := range map[string]string{
		"has no DriftPolicy":         "kind: Secret",
		"has 2 DriftPolicies":        sample + "---\n" + sample,
		"larger than 16 MiB":         strings.Repeat("#", MaxSize+1),
		"save it as UTF-8":           "k\x00i\x00",
		"indent with spaces":         strings.ReplaceAll(sample, "  ", "\t"),
		"Markdown fence":             "```yaml\n" + sample + "```\n",
		"non-breaking spaces":        strings.Replace(sample, "kind: ", "kind:\u00a0", 1),
		"render it first":            "{{- if .Values.on }}\n" + sample,
		"starts with * or @ in":      strings.Replace(sample, `"0 3 * * *"`, "*/5 * * * *", 1),
		`line 11: key "kind" alread`: "kind: Secret\n---\n" + sample + "kind: Secret\n",
		`duplicate field "spec"`:     `{"apiVersion": "drift.plumbline.dev/v1alpha1", "spec": {}, "spec": {}}`,
		"<stdin>:9: spec.timeout":    sample + "  timeout: soon\n",
	} {
		if _, err := ReadPolicy(Stdin, strings.NewReader(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func mistakesIn(t *testing.T, content string) []string {
	t.Helper()
	documents, err := Read(strings.NewReader(content))
	if err != nil || len(documents) != 1 {
		t.Fatalf("got %d documents and %v from\n%s", len(documents), err, content)
	}
	var mistakes []string
	for _, mistake := range documents[0].Mistakes {
		mistakes = append(mistakes, fmt.Sprintf("%d %s", mistake.Line, mistake.Err))
	}
	return mistakes
}

func TestEveryMistakeAtOnce(t *testing.T) {
	got := mistakesIn(t, `kind: Namespace
---
apiVersion: drift.plumbline.dev/v1alpha1
kind: DriftPolicy
metadata:
  name: production
  lables: {}
spec:
  stackSelector:
    matchLabels: {live: yes}
    matchExpressions: [{key: env, operator: Equals}]
  schedules:
  - cron: "61 * * * *"
    autoRemediate: "true"
  - {}
  - cron: 5
  timezone: UTC
  timeZone: Berlin
  timeout: 0s
  parallel: 0
  history: {keepChangesFor: 30w}
  minSeverity: high
  ignore:
  - paths: [tags.Owner, /spec/replicas]
  - paths: tags.Owner
  severityRules: [{paths: []}]
  notify: [{receiver: ops, events: [Failed, Failed], via: mail}]
`)
	want := []string{
		`7 metadata.lables: Forbidden: unknown field; did you mean labels?`,
		`10 spec.stackSelector.matchLabels.live: Invalid value: must be text; put it in quotes`,
		`11 spec.stackSelector.matchExpressions[0].operator: Invalid value: "Equals": ` +
			`not a valid selector operator; use In, NotIn, Exists or DoesNotExist`,
		`13 spec.schedules[0].cron: Invalid value: "61 * * * *": minute 61 is outside 0-59`,
		`14 spec.schedules[0].autoRemediate: Invalid value: must be true or false, without quotes`,
		`15 spec.schedules[1].cron: Required value: give cron or every`,
		`16 spec.schedules[2].cron: Invalid value: must be text; put it in quotes`,
		`17 spec.timezone: Forbidden: unknown field; did you mean timeZone?`,
		`18 spec.timeZone: Invalid value: "Berlin": unknown time zone "Berlin"; did you mean Europe/Berlin?`,
		`19 spec.timeout: Invalid value: "0s": too short; the least is 1s`,
		`20 spec.parallel: Invalid value: 0: should be greater than or equal to 1`,
		`21 spec.history.keepChangesFor: Invalid value: "30w": not a duration; write a number and a unit (s, m, h or d), such as 90s, 1h30m or 7d`,
		`22 spec.minSeverity: Unsupported value: "high": supported values: "Low", "Medium", "High"`,
		`24 spec.ignore[0].paths[1]: Invalid value: "/spec/replicas": ` +
			`this looks like a JSON pointer; write spec.replicas for /spec/replicas`,
		`25 spec.ignore[1].paths: Invalid value: must be a list; start each item with "- "`,
		`26 spec.severityRules[0].paths: Required value: ` +
			`list property paths, such as tags.Owner, or "*" for the whole resource`,
		`26 spec.severityRules[0].severity: Required value`,
		`27 spec.notify[0].events[1]: Duplicate value: "Failed"`,
		`27 spec.notify[0].via: Forbidden: unknown field; the fields here are events, minSeverity, receiver`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOneMistake(t *testing.T) {
	const check = "apiVersion: drift.plumbline.dev/v1alpha1\nkind: DriftCheck\n" +
		"metadata: {generateName: now-}\nspec:\n  stackRef: {name: network}\n"
	replaced := func(old, with string) string { return strings.Replace(sample, old, with, 1) }
	for _, test := range []struct{ content, want string }{
		{replaced("v1alpha1", "v1"), `1 apiVersion: Unsupported value: "drift.plumbline.dev/v1"`},
		{replaced("drift.plumbline", "plumbline"), "1 apiVersion: Unsupported"},
		{replaced("apiVersion: drift.plumbline.dev/v1alpha1\n", ""), "1 apiVersion: Unsupported"},
		{replaced("DriftPolicy", "driftpolicy"), "2 kind: Unsupported"},
		{replaced("DriftPolicy", "Schedule"), "2 kind: Unsupported"},
		{replaced("production", "Production"), "4 metadata.name: Invalid"},
		{replaced("production", strings.Repeat("a", 64)), "shorten it to 63 characters"},
		{replaced("production", "production\n  labels: {live: true}"), "put the value in quotes"},
		{replaced("{}", ""), "6 spec.stackSelector: Required value: choose Stacks"},
		{replaced("{}", "env=prod"), "6 spec.stackSelector: Invalid value: must be a map"},
		{replaced(`- cron: "0 3 * * *"`, `- "0 3 * * *"`), "8 spec.schedules[0]: Invalid value: must be a map"},
		{replaced(`- cron: "0 3 * * *"`, "  []"), "7 spec.schedules: Required value: add at least one"},
		{sample + strings.Repeat("  - cron: \"@daily\"\n", 5000),
			"7 spec.schedules: Invalid value: should have at most 16 items"},
		{sample + "  timeout: 15\n", "9 spec.timeout: Invalid value: not a duration"},
		{sample + "  timeout: -5m\n", "9 spec.timeout: Invalid value: \"-5m\": not a duration"},
		{sample + "  timeout: \"\"\n", "9 spec.timeout: Invalid value"},
		{sample + "  timeout: 9999999h\n", "too long"},
		{sample + "  priority: 99999999999\n", "spec.priority"},
		{check + "  approvedPlan: abc\n", "6 spec.approvedPlan: Forbidden: must be empty at creation"},
		{check + "  scheduled: {policyName: a, time: \"2026-01-01T00:00:00Z\"}\n",
			"6 spec.scheduled: Forbidden: only the manager"},
		{check + "  dryRun: true\n", "need action: Remediate"},
		{strings.Replace(check, "network", "acme/network/prod", 1), "Pulumi's name for a stack"},
	} {
		if got := mistakesIn(t, test.content); len(got) != 1 || !strings.Contains(got[0], test.want) {
			t.Errorf("got %q, want only %q", got, test.want)
		}
	}
	if got := mistakesIn(t, check); len(got) > 0 {
		t.Errorf("a valid check has %q", got)
	}
}

func TestAStackDriftBesideAPolicyIsSkipped(t *testing.T) {
	const record = "apiVersion: drift.plumbline.dev/v1alpha1\nkind: StackDrift\nmetadata: {name: network}\n---\n"
	if policy, err := ReadPolicy(Stdin, strings.NewReader(record+sample)); err != nil || policy.Name != "production" {
		t.Errorf("got %+v, %v", policy, err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sample + "  ignore: [{paths: [a]}]\n  notify: [{receiver: a, events: [Failed]}]\n")
	f.Add(`{"kind": "List", "items": [{"kind": "DriftCheck", "spec": {"stackRef": null}}]}`)
	f.Fuzz(func(t *testing.T, content string) {
		policy, err := ReadPolicy(Stdin, strings.NewReader(content))
		if err == nil && (policy.Spec.StackSelector == nil || len(policy.Spec.Schedules) == 0) {
			t.Errorf("accepted %+v", policy.Spec)
		}
	})
}
