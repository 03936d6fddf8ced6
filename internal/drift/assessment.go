package drift

import (
	"slices"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/report"
)

// Assessment is the result of one check, with its findings. Its lists are not capped.
type Assessment struct {
	Result   v1alpha1.Result
	Reason   string
	Message  string
	Severity v1alpha1.Severity
	Counts   v1alpha1.Counts
	// HasGaps says that a run left something unread or in doubt. A run that found drift can have gaps too.
	HasGaps bool
	// Cause puts into words what could not be read, or why nothing was.
	Cause string
	// ExportFailure is a part of that, if the state could not be exported.
	ExportFailure *report.Failure
	Fingerprint   string
	Truncated     bool

	// Findings are worst first.
	Findings       []Finding
	Ignored        []Finding
	BelowThreshold []Finding
	// Unlisted counts, by rule, the ignored differences that the report had no room for.
	Unlisted   map[string]int
	Incomplete []v1alpha1.IncompleteResource
	Pending    []v1alpha1.PendingChange
	Providers  []ProviderCount
	TwoOwners  []report.TwoOwners
	NotCovered []string
	// Restored has keys for the record's adopted values: of drift that the state took in and that was then put back,
	// and of the grants that the first check found.
	Restored []string
	// ManualFixes are filled in later, from the patches that were planned.
	ManualFixes []v1alpha1.ManualFix

	// Unverified are the resources of the evidence that are not yet proven.
	Unverified []v1alpha1.UnverifiedResource
	// Watched have no drift to report, but the next check must still compare them with the program.
	// Either their state is out of date, or the policy does not report what is left of their drift.
	Watched []v1alpha1.UnverifiedResource

	ComparedWith   v1alpha1.Baseline
	ComparisonNote string
	Permalink      string
	// RunEnvironment is that of the refresh.
	report.RunEnvironment
	// Source says where the program declares the drifted resources.
	Source report.Source
	// ProgramObject is the name of the Stack's Program, if it has one. It is filled in by whoever knows the Stack.
	ProgramObject string
	// RuleDigests are filled in by whoever chose the rules.
	RuleDigests RuleDigests
	// NotSeenAgain lists the resources at which a known finding's expected value was not seen again.
	NotSeenAgain []string
	// StaleState lists the unverified resources that match the program, though their state does not.
	StaleState []string

	// Only has the URNs that a partial check was to read. It is empty for all.
	Only []string
	// Listed is the refresh's inventory of the resources.
	Listed []report.Listed
	// Fates says what deployments have done to the values that were followed.
	Fates map[report.Location]report.Fate

	// failedPartway is set when a preview that every resource depends on did not run to its end.
	// Incomplete then lists only the resources that Pulumi had begun.
	failedPartway bool
}

// Read reports whether this run fully read and judged the resource, so that
// having no finding for it proves that it has no drift. A resource that has left
// the state, or the Stack's targets, has no drift either.
func (a *Assessment) Read(urn string) bool {
	judged := a.Result == v1alpha1.ResultInSync || a.Result == v1alpha1.ResultDrifted ||
		a.Result == v1alpha1.ResultIncomplete
	// An entry without a URN stands for the whole run.
	unread := slices.ContainsFunc(a.Incomplete, func(i v1alpha1.IncompleteResource) bool {
		return i.URN == urn || i.URN == ""
	})
	return judged && !unread && !a.Truncated && !a.failedPartway && a.InScope(urn)
}

// ReadAll reports whether the run read and judged all that it was to read.
func (a *Assessment) ReadAll() bool {
	hasVerdict := a.Result == v1alpha1.ResultInSync || a.Result == v1alpha1.ResultDrifted
	return hasVerdict && !a.HasGaps
}

// IsPartial reports whether the run was to read only some resources.
func (a *Assessment) IsPartial() bool { return len(a.Only) > 0 }

// InScope reports whether the run was to read the resource.
func (a *Assessment) InScope(urn string) bool { return !a.IsPartial() || slices.Contains(a.Only, urn) }
