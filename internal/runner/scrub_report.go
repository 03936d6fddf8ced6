package runner

import (
	"regexp"
	"slices"
	"strings"

	"plumbline.dev/plumbline/internal/propertypath"
	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/runner/excerpt"
	"plumbline.dev/plumbline/internal/text"
	"plumbline.dev/plumbline/internal/value"
)

// scrubReport takes secrets out of every value, path and message. Only then does it cut values down to what differs.
func (s *scrubber) scrubReport(r *report.Report, request report.Request) {
	for d := range r.Differences {
		s.scrubDifference(d, request.ValuePatterns, r.Mode == report.ModeRefresh)
		s.scrubExact(d, request.HideValues)
		if s.incomplete {
			withhold(&d.Old, &d.OldDigest)
			withhold(&d.New, &d.NewDigest)
		}
		if request.HideValues {
			d.Old = ""
			d.New = ""
		}
	}
	for _, step := range r.Steps {
		for _, paths := range [][]string{step.Drops, step.Conflicts} {
			for i := range paths {
				paths[i] = s.scrubPath(paths[i], false)
			}
		}
		for i := range step.Inputs {
			step.Inputs[i].Path = s.scrubPath(step.Inputs[i].Path, false)
		}
	}
	r.Identities = slices.DeleteFunc(r.Identities, func(identity report.Identity) bool { return s.containsSecret(identity.ID) })
	eachMessage(r, func(message string) string { return s.scrub(message, shortestSecret) })
}

func withhold(shown, digest *string) {
	*digest = ""
	if !slices.Contains([]string{"", report.Masked, report.Overwritten}, *shown) {
		*shown = report.Withheld
	}
}

func (s *scrubber) scrubDifference(d *report.Difference, patterns []string, liveIsNew bool) {
	d.Path = s.scrubPath(d.Path, d.Secret)
	if d.Origin == report.Unowned {
		d.Object = s.scrubName(d.Object)
	}
	if s.containsSecret(d.Item) {
		d.Item = ""
	}
	before := s.scrub(d.Old, shortestCopy)
	after := s.scrub(d.New, shortestCopy)
	if before != d.Old || after != d.New {
		// A digest of the value itself would let a weak secret be guessed.
		d.OldDigest = maskedDigest(before)
		d.NewDigest = maskedDigest(after)
		d.Secret = true
	}
	live := before
	if liveIsNew {
		live = after
	}
	for _, pattern := range patterns {
		if live != "" && propertypath.MatchWildcards(pattern, live) {
			d.Matched += "1"
		} else {
			d.Matched += "0"
		}
	}
	d.Old, d.New = excerpt.Of(before, after)
	if before == report.Overwritten {
		d.Old = before
	}
	isShown := d.Old != "" && d.Old != report.Masked
	if isShown && d.Old == d.New {
		const note = "\n[differs in its type, or in a part that is not shown]"
		d.New = text.Cut(d.New, report.MaxValueBytes-len(note)) + note
	}
}

// scrubName masks the name of an unmanaged thing if it has a known secret. Merely looking like a
// credential is not enough: an access key's ID is what a person needs to delete it.
func (s *scrubber) scrubName(object string) string {
	kind, name, _ := strings.Cut(object, "/")
	isKnownSecret := func(part string) bool { return s.known[part] && len(part) >= shortestCopy }
	isSecret := s.incomplete || slices.ContainsFunc(strings.Split(name, "/"), isKnownSecret)
	for i := range len(name) {
		isSecret = isSecret || s.secretAt(name[i:], shortestLine, false) > 0
	}
	if isSecret {
		return kind + "/" + report.Masked
	}
	return object
}

func maskedDigest(masked string) string {
	if masked == "" || masked == report.Masked {
		return ""
	}
	return text.Digest(value.DigestLength, masked)
}

// ordinaryKey looks like a name that a person typed, and not like a generated secret.
var ordinaryKey = regexp.MustCompile(`^(?:[^0-9]*[0-9]{0,3}){0,2}[^0-9]*$`)

// fieldName is all that is shown of paths while secrets are unknown.
var fieldName = regexp.MustCompile(`^[A-Za-z]{1,40}$`)

// scrubPath masks the keys that are secrets. That of a secret value is also masked if it looks generated.
func (s *scrubber) scrubPath(written string, secretValue bool) string {
	path := propertypath.Concrete(written)
	changed := false
	for i, segment := range path {
		key, isKey := segment.Key()
		if !isKey || i == 0 {
			continue
		}
		looksGenerated := secretValue && !ordinaryKey.MatchString(key)
		mayBeUnlearnt := s.incomplete && !fieldName.MatchString(key)
		if s.isSecretKey(key) || looksGenerated || mayBeUnlearnt {
			path[i] = propertypath.Key(report.Masked)
			changed = true
		}
	}
	if !changed {
		return written
	}
	return path.String()
}

// isSecretKey reports whether a key is a secret, or contains a long one.
// A short secret inside a key is a coincidence, as "admin" in adminPassword is.
func (s *scrubber) isSecretKey(key string) bool {
	return s.known[key] || s.scrub(key, shortestLine) != key
}

func eachMessage(r *report.Report, rewrite func(string) string) {
	if r.Failure != nil {
		r.Failure.Message = rewrite(r.Failure.Message)
	}
	if r.ExportFailure != nil {
		r.ExportFailure.Message = rewrite(r.ExportFailure.Message)
	}
	for _, step := range r.Steps {
		if step.NotRendered != nil {
			step.NotRendered.Message = rewrite(step.NotRendered.Message)
		}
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

// scrubExact drops the whole values of a difference, unless all of them may be shown.
func (s *scrubber) scrubExact(d *report.Difference, hideValues bool) {
	isMasked := func(encoded string) bool {
		return strings.Contains(encoded, report.Masked) || s.containsSecret(encoded)
	}
	if hideValues || d.Secret || isMasked(d.Exact.Old) || isMasked(d.Exact.New) {
		d.Exact = d.Exact.WithoutValues()
	}
}
