package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/text"
)

// httpStatus comes before a number that is a status, and not part of an id.
const httpStatus = `(status ?(code)?|code|http|error|response)\W{1,3}`

// signs are tried in order, on lower-case text: a throttled call may be a 403, and a 401 may read as unreachable.
var signs = []struct {
	reason  string
	pattern string
}{
	{report.ReasonOutOfMemory, `out of memory|cannot allocate memory|oomkilled|signal: killed|exit (code|status):? 137\b`},
	{report.ReasonPendingOperations, `pending operations?\b|interrupted while (creating|updating|deleting)`},
	{report.ReasonLocked, `stack is currently locked|another update is currently in progress|\[409\] conflict`},
	{report.ReasonThrottled, httpStatus + `429\b|too ?many ?requests|throttl(ed|ing)|rate ?(limit ?)?exceeded|request ?limit ?exceeded|rate.limited|slowdown|resource_?exhausted|quota exceeded`},
	{report.ReasonCredentials, httpStatus + `401\b|\[401\]|\bunauthorized\b|unauthenticated|expired ?(authentication)?token|(token|credentials?|session|certificate)( [a-z ]{0,40})? expired|` +
		`invalid ?(client|identity|authentication)token|invalid_grant|invalid_client|invalid (access token|credentials)|invalidaccesskeyid|authfailure|signaturedoesnotmatch|` +
		`unrecognizedclient|no ?(valid )?credential|provide credentials|(find|load|refresh|retrieve|get|getting|validate)( [a-z]+){0,3} credentials|defaultazurecredential|aadsts\d|` +
		`authentication failed|incorrect passphrase|passphrase must be set|pulumi_access_token must be set|must be logged in`},
	{report.ReasonForbidden, httpStatus + `403\b|\[403\]|forbidden|access ?(is )?denied|not authorized|unauthorizedoperation|authorizationfailed|permission.?denied`},
	{report.ReasonUnreachable, httpStatus + `50[234]\b|unreachable|connection (refused|reset|timed out)|no such host|no route to host|i/o timeout|dial tcp|tls handshake timeout|service ?unavailable|bad gateway|name resolution`},
	{report.ReasonTimedOut, `deadline exceeded|timed out`},
}

// classifier compiles its patterns on first use, so that a clean check does not pay for them.
var classifier = compileLazily(func() (patterns []string) {
	for _, sign := range signs {
		patterns = append(patterns, sign.pattern)
	}
	return patterns
}())

// pluginDied is how the engine reports a provider that went away, which is not the cloud being unreachable.
var pluginDied = regexp.MustCompile(`rpc error: code = unavailable|error reading from server: eof|exited prematurely`)

// classify names the kind of an error from its text.
func classify(message string) string {
	message = strings.ToLower(message)
	for i, pattern := range classifier() {
		if reason := signs[i].reason; pattern.MatchString(message) && (reason != report.ReasonUnreachable || !pluginDied.MatchString(message)) {
			return reason
		}
	}
	return report.ReasonPulumiFailed
}

const (
	// rawMessageBytes is how much of an error is kept until its secrets have been scrubbed.
	rawMessageBytes = 4 * report.MaxMessageBytes
	// maxMessages is how many resources keep the text of their error, beside its reason.
	maxMessages = 500
)

// errorLog keeps what went wrong.
type errorLog struct {
	general    string
	byResource map[string]*resourceError
	// crash is the reason that a plugin's last words point to.
	crash string
}

type resourceError struct {
	report.Failure
	// unreachable says that the provider answered without having reached its cluster.
	unreachable bool
}

func (l *errorLog) observe(event apitype.DiagnosticEvent) {
	// With deleteUnreachable or skipUpdateUnreachable, this warning is the only sign that nothing was read.
	unreachable := event.Severity == "warning" && strings.Contains(event.Message, "cluster is unreachable")
	if event.Severity == "info#err" && strings.Contains(event.Message, "out of memory") {
		l.crash = report.ReasonOutOfMemory
	}
	if event.Severity != "error" && !unreachable {
		return
	}
	message := strings.TrimSpace(strings.TrimPrefix(text.Cut(event.Message, rawMessageBytes), "Preview failed: "))
	if message == "preview failed" || message == "preview canceled" || message == "update failed" {
		return
	}
	if event.URN == "" || report.IsProvider(event.URN) || report.URNType(event.URN) == "pulumi:pulumi:Stack" {
		if !unreachable {
			l.general = appendMessage(l.general, message)
		}
		return
	}

	failed := l.byResource[event.URN]
	if failed == nil {
		failed = &resourceError{}
		l.byResource[event.URN] = failed
	}
	failed.unreachable = failed.unreachable || unreachable
	if failed.Reason == "" || failed.Reason == report.ReasonPulumiFailed {
		failed.Reason = classify(message)
	}
	if len(l.byResource) <= maxMessages {
		failed.Message = appendMessage(failed.Message, message)
	}
}

// appendMessage keeps whole messages while there is room. None is cut a second time, which could halve a secret.
func appendMessage(log, message string) string {
	switch {
	case log == "":
		return strings.Clone(message)
	case len(log)+len(message) >= rawMessageBytes || strings.Contains(log, message):
		return log
	default:
		return log + "\n" + message
	}
}

func (l *errorLog) unreachable(urn string) bool {
	return l.byResource[urn] != nil && l.byResource[urn].unreachable
}

// ending is how the CLI's process ended.
type ending struct {
	// err is nil after an exit code of 0.
	err error
	// stopped is why the runner ended it, if it did.
	stopped error
	// killed says that something other than the runner killed it, or a process beside it.
	killed bool
	stdout string
	stderr string
}

// said is what the CLI printed last, for when no event gives a cause.
func (e ending) said() string {
	said := strings.TrimSpace(e.stderr)
	if start := strings.Index(said, "error: "); start >= 0 {
		said = said[start+len("error: "):]
	}
	if said == "" && e.err != nil {
		return "Pulumi failed: " + e.err.Error()
	}
	return text.Cut(said, rawMessageBytes)
}

// failures says why the run as a whole failed, if it did, and which resources it did not account for.
func (c *collector) failures(end ending) (*report.Failure, []report.Unread) {
	failure := c.runFailure(end)
	byURN := map[string]report.Failure{}
	for urn, resource := range c.resources {
		if resource.open > 0 {
			byURN[urn] = report.Failure{Reason: cmp.Or(failure, &report.Failure{Reason: report.ReasonPulumiFailed}).Reason, Message: "Pulumi gave no result for it"}
		}
	}
	for urn, failed := range c.errors.byResource {
		cause := failed.Failure
		if failure != nil && cause.Reason == report.ReasonPulumiFailed {
			cause.Reason = failure.Reason
		}
		byURN[urn] = cause
	}
	var unread []report.Unread
	for _, urn := range slices.Sorted(maps.Keys(byURN)) {
		unread = append(unread, report.Unread{URN: urn, Failure: byURN[urn]})
	}
	return cmp.Or(failure, c.spreadFailure(unread)), unread
}

func (c *collector) runFailure(end ending) *report.Failure {
	switch {
	case errors.Is(end.stopped, context.DeadlineExceeded):
		return &report.Failure{Reason: report.ReasonTimedOut, Message: c.timeoutMessage()}
	case end.stopped != nil:
		return &report.Failure{Reason: report.ReasonRunnerFailed, Message: "The run was stopped before it ended"}
	case end.err != nil && (end.killed || c.errors.crash == report.ReasonOutOfMemory):
		return &report.Failure{Reason: report.ReasonOutOfMemory, Message: cmp.Or(c.errors.general, end.said())}
	case c.errors.general != "":
		return &report.Failure{Reason: classify(c.errors.general), Message: c.errors.general}
	case end.err != nil && (len(c.errors.byResource) == 0 || !c.summarized):
		return &report.Failure{Reason: classify(end.said()), Message: end.said()}
	case c.lostEvent != nil:
		return &report.Failure{Reason: report.ReasonPulumiFailed, Message: "One of Pulumi's events could not be read: " + c.lostEvent.Error()}
	case !c.summarized:
		return &report.Failure{Reason: report.ReasonPulumiFailed, Message: "Pulumi ended without a summary, so it may not have read everything"}
	default:
		return nil
	}
}

func (c *collector) timeoutMessage() string {
	message := fmt.Sprintf("Pulumi was stopped after %ds", c.request.TimeoutSeconds)
	for _, urn := range slices.Sorted(maps.Keys(c.resources)) {
		if c.resources[urn].open == 0 {
			continue
		}
		message += ", still waiting for " + report.URNName(urn)
		if failed := c.errors.byResource[urn]; failed != nil && failed.Message != "" {
			message += ": " + failed.Message
		}
		break
	}
	return message
}

// spreadFailure makes the whole run a failure when errors on single resources
// amount to one: they stopped a plan, nothing was read, or a provider reached nothing.
func (c *collector) spreadFailure(unread []report.Unread) *report.Failure {
	failed := map[string]bool{}
	for _, resource := range unread {
		failed[resource.URN] = true
	}
	working := map[string]bool{}
	for urn, resource := range c.resources {
		if resource.read && !failed[urn] {
			working[resource.provider] = true
		}
	}

	var whole *report.Failure
	for _, resource := range unread {
		cutOff := resource.Reason == report.ReasonCredentials || resource.Reason == report.ReasonUnreachable
		if progress := c.resources[resource.URN]; progress != nil && cutOff && !working[progress.provider] {
			whole = tellingMore(whole, resource.Failure)
		}
	}
	if whole != nil || len(working) > 0 && c.request.Mode != report.ModePlan {
		return whole
	}
	for _, resource := range unread {
		if c.errors.byResource[resource.URN] != nil {
			whole = tellingMore(whole, resource.Failure)
		}
	}
	return whole
}

// tellingMore keeps the first failure that has a text.
func tellingMore(first *report.Failure, next report.Failure) *report.Failure {
	if first != nil && first.Message != "" {
		return first
	}
	return &next
}

// failure is for a command that has no events.
func (e ending) failure() *report.Failure {
	switch {
	case errors.Is(e.stopped, context.DeadlineExceeded):
		return &report.Failure{Reason: report.ReasonTimedOut, Message: "Pulumi did not answer in time"}
	case e.killed && e.stopped == nil:
		return &report.Failure{Reason: report.ReasonOutOfMemory, Message: e.said()}
	default:
		return &report.Failure{Reason: classify(e.said()), Message: e.said()}
	}
}
