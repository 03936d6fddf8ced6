package runner

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"plumbline.dev/plumbline/internal/report"
)

const (
	// shortestSecret is the length below which a secret cannot be told from ordinary text.
	shortestSecret = 4
	// shortestCopy is the same for a copy of a secret in another property, where a wrong guess costs more.
	shortestCopy = 6
	// shortestLine is the same for one line of a longer secret.
	shortestLine = 16
)

// credentialPatterns match credentials by their format. The group is the part to mask.
var credentialPatterns = compileLazily([]string{
	`://[^/\s:@]*:([^/\s@]+)@`,
	`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----(.+?)(?:-----END|$)`,
	`(?i)(?:\bbearer\s+|authorization\W{1,4}basic\s+)([\w.~+/=-]{12,})`,
	`\b(eyJ[\w-]{8,}\.[\w.-]+|(?:AKIA|ASIA)[0-9A-Z]{16}|gh[pousr]_\w{30,}|pul-[0-9a-f]{40}|xox[abprs]-[\w-]{10,})`,
	`(?i)` + secretLabel + `\\?["']?\s*[:=]\s*\\?["']((?:[^"'\\]|\\[^"'])+)`,
	`(?i)(?:(?:` + secretLabel + `|\bsig|signature)=|(?:password|passwd|passphrase): )([^\s"'\\,;&]+)`,
})

const secretLabel = `(?:password|passwd|passphrase|pwd|secret|token|(?:api|access|account|private|secret)[_-]?key)`

func compileLazily(patterns []string) func() []*regexp.Regexp {
	return sync.OnceValue(func() (compiled []*regexp.Regexp) {
		for _, pattern := range patterns {
			compiled = append(compiled, regexp.MustCompile(pattern))
		}
		return compiled
	})
}

// scrubber takes secrets out of free text.
type scrubber struct {
	// byStart indexes each encoding of each secret by its first bytes.
	byStart map[string][]string
	known   map[string]bool
}

func newScrubber() *scrubber {
	return &scrubber{byStart: map[string][]string{}, known: map[string]bool{}}
}

// learn remembers a secret in the encodings that an error might quote.
func (s *scrubber) learn(secret string) {
	// No text that is scrubbed is longer than this.
	secret = secret[:min(len(secret), 2*rawMessageBytes)]
	if len(secret) < shortestSecret || s.known[secret] || secret == report.Masked {
		return
	}
	s.known[strings.Clone(secret)] = true
	s.learnEncodings(secret)
	if decoded, err := base64.StdEncoding.DecodeString(secret); err == nil && utf8.Valid(decoded) {
		s.learnEncodings(string(decoded))
	}
}

func (s *scrubber) learnEncodings(secret string) {
	asJSON, _ := json.Marshal(secret) // a string always encodes
	quoted := strconv.Quote(secret)
	encodings := []string{
		secret, strings.TrimSpace(secret), string(asJSON[1 : len(asJSON)-1]), quoted[1 : len(quoted)-1], url.QueryEscape(secret),
		base64.RawStdEncoding.EncodeToString([]byte(secret)), base64.RawURLEncoding.EncodeToString([]byte(secret)),
	}
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); len(line) >= shortestLine {
			encodings = append(encodings, line)
		}
	}
	for _, encoding := range encodings {
		if len(encoding) < shortestSecret {
			continue
		}
		if start := encoding[:shortestSecret]; !slices.Contains(s.byStart[start], encoding) {
			encoding = strings.Clone(encoding)
			s.byStart[encoding[:shortestSecret]] = append(s.byStart[start], encoding)
		}
	}
}

// learnEnvironment remembers the values of variables that are named like secrets.
func (s *scrubber) learnEnvironment(environment []string) {
	for _, entry := range environment {
		if name, secret, _ := strings.Cut(entry, "="); name != "PWD" && name != "KUBECONFIG" && namesSecret(name) {
			s.learn(secret)
		}
	}
}

// scrub masks known secrets of at least this length, and whatever is shaped like a credential.
func (s *scrubber) scrub(text string, shortest int) string {
	body, wasCut := strings.CutSuffix(text, "…")

	// Find every match first: masking one would break up another that overlaps it.
	endFrom := make([]int, len(body))
	for i := range len(body) {
		if length := s.secretAt(body[i:], shortest, wasCut); length > 0 {
			endFrom[i] = i + length
		}
	}
	for _, pattern := range credentialPatterns() {
		for _, match := range pattern.FindAllStringSubmatchIndex(body, -1) {
			endFrom[match[2]] = max(endFrom[match[2]], match[3])
		}
	}

	var out strings.Builder
	maskedTo := -1
	for i, end := range endFrom {
		if end > 0 {
			if i > maskedTo {
				out.WriteString(report.Masked)
			}
			maskedTo = max(maskedTo, end)
		}
		if i >= maskedTo {
			out.WriteByte(body[i])
		}
	}
	return out.String() + text[len(body):]
}

// secretAt is the length of the longest secret that text starts with, or that truncation cut short.
func (s *scrubber) secretAt(text string, shortest int, wasCut bool) int {
	if len(text) < shortestSecret {
		return 0
	}
	longest := 0
	for _, secret := range s.byStart[text[:shortestSecret]] {
		if len(secret) >= shortest && (strings.HasPrefix(text, secret) || wasCut && strings.HasPrefix(secret, text)) {
			longest = max(longest, min(len(secret), len(text)))
		}
	}
	return longest
}

func (s *scrubber) holdsSecret(text string) bool { return s.scrub(text, shortestCopy) != text }

// scrubReport takes secrets out of every value and message.
func (s *scrubber) scrubReport(r *report.Report, hideValues bool) {
	for d := range r.Differences {
		before, after := s.scrub(d.Old, shortestCopy), s.scrub(d.New, shortestCopy)
		if before != d.Old || after != d.New {
			// A digest would let a weak secret be guessed.
			d.Old, d.New, d.OldDigest, d.NewDigest, d.Secret = before, after, "", "", true
		}
		if hideValues {
			d.Old, d.New = "", ""
		}
		if s.holdsSecret(d.Item) {
			d.Item = ""
		}
	}
	eachMessage(r, func(message string) string { return s.scrub(message, shortestSecret) })
}

func eachMessage(r *report.Report, rewrite func(string) string) {
	if r.Failure != nil {
		r.Failure.Message = rewrite(r.Failure.Message)
	}
	for i := range r.Unread {
		r.Unread[i].Message = rewrite(r.Unread[i].Message)
	}
	for _, patch := range r.Patches {
		if patch.Refusal != nil {
			patch.Refusal.Message = rewrite(patch.Refusal.Message)
		}
	}
}
