package plugin

import (
	"context"
	"os/exec"
	"regexp"
	"strings"
)

// checkout is what Git knows of the working directory. Without Git it is empty.
type checkout struct {
	origin string
	// prefix is the working directory's path in the repository.
	prefix string
}

func findCheckout(ctx context.Context) checkout {
	ask := func(args ...string) string {
		answer, _ := exec.CommandContext(ctx, "git", args...).Output() // the flags can say instead
		return strings.TrimSpace(string(answer))
	}
	return checkout{origin: ask("config", "--get", "remote.origin.url"), prefix: ask("rev-parse", "--show-prefix")}
}

var (
	httpCredentials = regexp.MustCompile(`^(?i)(https?://)[^/]*@`)
	scpForm         = regexp.MustCompile(`^([^@/:]+@[^/:]+):/?(.+)$`)
)

// withoutCredentials keeps a token in the origin's URL out of a file that will be committed.
func withoutCredentials(url string) string { return httpCredentials.ReplaceAllString(url, "$1") }

// asFullURL rewrites git@host:path, which Flux does not take.
func asFullURL(url string) string { return scpForm.ReplaceAllString(url, "ssh://$1/$2") }
