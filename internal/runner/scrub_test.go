package runner

import (
	"encoding/base64"
	"strings"
	"testing"

	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/runner/value"
	"plumbline.dev/plumbline/internal/text"
)

func TestScrub(t *testing.T) {
	s := newScrubber()
	s.learn(`p@ss "w0rd"`)
	s.learn(base64.StdEncoding.EncodeToString([]byte("stored-encoded")))
	s.learn("first line of a long secret\nsecond line of a long secret\n")
	s.learn("abcdef")
	s.learn("defghi")
	s.learnEnvironment([]string{"AWS_SECRET_ACCESS_KEY=from-the-environment", "PWD=/share/workspace", "TOKEN_FILE=/var/run/it", "AWS_REGION=eu-west-1"})

	for message, want := range map[string]string{
		`a p@ss "w0rd" b`:                             "a [secret] b",
		`{"x":"p@ss \"w0rd\""}`:                       `{"x":"[secret]"}`,
		"?x=p%40ss+%22w0rd%22":                        "?x=[secret]",
		"cEBzcyAidzByZCI=":                            "[secret]=",
		"got stored-encoded":                          "got [secret]",
		"at: second line of a long secret":            "at: [secret]",
		"<abcdefghi>":                                 "<[secret]>",
		"from-the-environment":                        "[secret]",
		"https://kim:hunter2@example.com/a":           "https://kim:[secret]@example.com/a",
		"Authorization: Bearer 0123456789abcdef done": "Authorization: Bearer [secret] done",
		`{"clientSecret": "x y", "name": "z"}`:        `{"clientSecret": "[secret]", "name": "z"}`,
		"Server=db;Password=hunter2;Port=1":           "Server=db;Password=[secret];Port=1",
		"-----BEGIN PRIVATE KEY-----\nMIIE":           "-----BEGIN PRIVATE KEY-----[secret]",
	} {
		if got := s.scrub(message, shortestSecret); got != want {
			t.Errorf("%q became %q; want %q", message, got, want)
		}
	}
	for _, harmless := range []string{
		"in /share/workspace, /var/run/it and eu-west-1", "ExpiredToken: The security token is expired",
		`secrets "db" is forbidden`, `{"secretName":"db"}`, "https://example.com:8443/a@b",
	} {
		if got := s.scrub(harmless, shortestSecret); got != harmless {
			t.Errorf("%q became %q", harmless, got)
		}
	}
}

// Wherever a cut falls in a secret, no start of it that could be recognized is left.
func TestScrubAtACut(t *testing.T) {
	const secret = "Zq7-the-whole-secret"
	s := newScrubber()
	s.learn(secret)
	for padding := value.DisplayBytes - len(secret) - 5; padding < value.DisplayBytes; padding++ {
		if got := s.scrub(text.Cut(strings.Repeat(".", padding)+secret+"......", value.DisplayBytes), shortestCopy); strings.Contains(got, secret[:shortestSecret]) {
			t.Fatalf("after %d bytes: %q", padding, got[padding:])
		}
	}
}

func TestStateTeachesItsSecrets(t *testing.T) {
	c := newCollector(report.Request{})
	facts, err := c.readState(strings.NewReader(`{"version": 3, "deployment": {"manifest": {}, "resources": [
		{"urn": "a", "ignoreChanges": ["size"], "outputs": {"x": {"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", "plaintext": "{\"k\": [\"nested-value\"]}"}}}
	], "pending_operations": null}}`))
	if err != nil || len(facts.ignoreChanges["a"]) != 1 || c.scrubber.scrub("nested-value", shortestSecret) != report.Masked {
		t.Errorf("%+v, %v", facts, err)
	}
	if _, err := c.readState(strings.NewReader(`{"deployment": {"resources": [{}`)); err == nil {
		t.Error("half a state was accepted")
	}
}
