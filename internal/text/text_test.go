package text

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestCutKeepsWholeCharactersWithinTheLimit(t *testing.T) {
	long := strings.Repeat("aé世😀", 10)
	for limit := 3; limit < len(long); limit++ {
		got := Cut(long, limit)
		if len(got) > limit || !utf8.ValidString(got) || !strings.HasSuffix(got, "…") {
			t.Errorf("Cut(_, %d) = %q", limit, got)
		}
	}
	if got := Cut(long, len(long)); got != long {
		t.Errorf("a string that fits became %q", got)
	}
}

func TestDigestTellsWherePartsEnd(t *testing.T) {
	if Digest(16, "ab", "c") == Digest(16, "a", "bc") {
		t.Error("moving a boundary left the digest the same")
	}
}

func TestList(t *testing.T) {
	if got := List(strings.Fields("a b c d e f g")); got != "a, b, c, d, e and 2 more" {
		t.Errorf("got %q", got)
	}
}

func TestWebLink(t *testing.T) {
	for in, want := range map[string]string{
		"https://app.pulumi.com/acme/net/prod/previews/1": "https://app.pulumi.com/acme/net/prod/previews/1",
		"http://pulumi.internal:3000/x":                   "http://pulumi.internal:3000/x",
		"javascript:alert(1)":                             "",
		"JavaScript://app.pulumi.com/%0aalert(1)":         "",
		" javascript:alert(1)":                            "",
		"data:text/html,x":                                "",
		"file:///state/.pulumi/stacks/dev.json":           "",
		"//example.com/x":                                 "",
		"https://app.pulumi.com@example.com/":             "",
	} {
		if got := WebLink(in); got != want {
			t.Errorf("WebLink(%q) = %q, want %q", in, got, want)
		}
	}
}
