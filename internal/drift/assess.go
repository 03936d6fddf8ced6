package drift

import (
	"cmp"
	"slices"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/report"
)

// Evidence is the reports of one check, and what is needed to judge them.
type Evidence struct {
	Refresh *report.Report
	// Program is a refreshing plan over the Stack's own targets, or nil if none was run.
	Program *report.Report
	// ProgramAgain is the same plan made a second time, or nil. See NeedsProgramAgain.
	ProgramAgain *report.Report
	// Undeployed says why the program in the pod cannot be taken as deployed. It is empty if it can.
	Undeployed string
	// Unverified are the resources whose state an earlier fix rewrote.
	Unverified []v1alpha1.UnverifiedResource
	// Known is the drift that earlier checks left open.
	Known []Finding
	// Adopted has the keys of the values that were adopted or restored.
	Adopted []string
}

// Assessment is the result of one check, with its findings. Its lists are not capped.
type Assessment struct {
	Result   v1alpha1.Result
	Reason   string
	Message  string
	Severity v1alpha1.Severity
	Counts   v1alpha1.Counts
	// Cause says what could not be read, also beside drift. It is empty if everything was.
	Cause       string
	Fingerprint string
	Truncated   bool

	// Findings are worst first.
	Findings       []Finding
	Ignored        []Finding
	BelowThreshold []Finding
	Incomplete     []v1alpha1.IncompleteResource
	Pending        []v1alpha1.PendingChange
	Providers      []ProviderCount
	TwoOwners      []report.TwoOwners
	// Restored has keys for the record's adopted values: of drift that the state took in, and that was then put back.
	Restored []string
	// ManualFixes are filled in later, from the patches that were planned.
	ManualFixes []v1alpha1.ManualFix

	// Unverified are the resources of the evidence that are not yet proven.
	Unverified []v1alpha1.UnverifiedResource
	// Watched are those that are not drift, but that the next check must still
	// be given as unverified: their state is out of date though they match the
	// program, or the policy does not report what is left of their drift.
	Watched []v1alpha1.UnverifiedResource

	ComparedWith   v1alpha1.Baseline
	ComparisonNote string
	Permalink      string
	// Surroundings are the refresh's.
	report.Surroundings
	// Grounds are filled in by whoever chose the rules.
	Grounds Grounds
	// NotPutBack lists the resources at which a known finding's expected value was not seen again.
	NotPutBack []string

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
	return judged && !unread && !a.Truncated && !a.failedPartway
}

// Assess applies the rules to the evidence.
func Assess(evidence Evidence, rules Rules) Assessment {
	if evidence.Refresh == nil {
		evidence.Refresh = report.Failed(report.ModeRefresh, report.ReasonRunnerFailed, "No refresh was run")
	}
	a := Assessment{ComparedWith: v1alpha1.CompareWithState, Permalink: evidence.Refresh.Permalink, Surroundings: evidence.Refresh.Surroundings}
	for _, absorbed := range evidence.Refresh.Absorbed {
		if absorbed.Declared {
			a.NotPutBack = append(a.NotPutBack, absorbed.URN)
		}
	}
	evidence.Program = evidence.steadyProgram(rules)
	program := newPreview(evidence.Program)
	a.TwoOwners = evidence.Refresh.TwoOwners
	program.leaveOut(a.TwoOwners)
	a.chooseBaseline(evidence, rules, program)

	seen, staleState := gather(evidence, rules, program)
	seen = slices.DeleteFunc(seen, func(found Finding) bool {
		restored := evidence.isRestored(found)
		if restored {
			a.Restored = append(a.Restored, restoredKey(found))
		}
		return restored
	})
	identify(seen, evidence)
	a.sift(seen, rules)
	a.Providers = countByProvider(evidence.Refresh, program, a.Gone())
	a.verify(evidence.Unverified, seen, program, staleState)
	a.conclude(evidence, rules, program)
	return a
}

func (a *Assessment) chooseBaseline(evidence Evidence, rules Rules, program preview) {
	switch {
	case !rules.againstProgram:
	case evidence.Undeployed != "":
		a.ComparisonNote = "Compared with the state only: " + evidence.Undeployed
		if evidence.Program != nil {
			a.Pending = pendingChanges(evidence.Program.Steps, evidence.Refresh.Drifted)
		}
		if !program.whole {
			a.ComparisonNote += ". The program could not be previewed in full, so pending changes may be missing"
		}
	case program.whole:
		a.ComparedWith = v1alpha1.CompareWithProgram
	default:
		a.ComparisonNote = "The program could not be previewed in full"
	}
}

// gather collects every difference once, and the resources whose state alone is out of date.
func gather(evidence Evidence, rules Rules, program preview) (seen []Finding, staleState map[string]bool) {
	deployed := evidence.Undeployed == ""
	unverified := map[string]bool{}
	for _, resource := range evidence.Unverified {
		unverified[resource.URN] = true
	}

	// The program comes first: where both see a path, its value is the one to expect.
	if rules.againstProgram && deployed {
		for _, step := range program.steps {
			seen = append(seen, programFindings(step)...)
		}
	}
	for _, resource := range evidence.Unverified {
		if step, planned := program.steps[resource.URN]; planned {
			seen = append(seen, touching(step, resource.Paths)...)
		}
	}
	staleState = map[string]bool{}
	for _, found := range refreshFindings(evidence.Refresh, rules) {
		switch {
		case found.ByOwner && !evidence.countsByOwner(found, rules):
		case deployed && (rules.againstProgram || unverified[found.URN]) && program.agrees(found):
			staleState[found.URN] = true
		default:
			seen = append(seen, found)
		}
	}
	for _, absorbed := range evidence.Refresh.Absorbed {
		if !absorbed.Declared {
			seen = append(seen, newFinding(absorbed.URN, absorbed.Difference))
		}
	}
	return distinct(seen), staleState
}

func identify(findings []Finding, evidence Evidence) {
	byURN := map[string]report.Identity{}
	for _, identity := range slices.Concat(cmp.Or(evidence.Program, evidence.Refresh).Identities, evidence.Refresh.Identities) {
		byURN[identity.URN] = identity
	}
	for i, found := range findings {
		findings[i].ID, findings[i].Region = byURN[found.URN].ID, byURN[found.URN].Region
	}
}

func refreshFindings(refresh *report.Report, rules Rules) []Finding {
	var findings []Finding
	for _, resource := range refresh.Drifted {
		differences := resource.Differences
		if resource.Gone {
			differences = []report.Difference{{Change: report.Removed, Expires: resource.Expires}}
		}
		for _, d := range differences {
			found := newFinding(resource.URN, d)
			found.External = resource.External
			if !d.Expires && (d.Origin != report.UndeclaredKey || rules.reportUndeclared || isAlwaysReported(found)) {
				findings = append(findings, found)
			}
		}
	}
	return findings
}

// distinct keeps the first finding of each path.
func distinct(findings []Finding) []Finding {
	type place struct {
		Location
		// A rule that the state has taken in keeps its path, which a new rule may have too.
		item string
	}
	taken := map[place]bool{}
	return slices.DeleteFunc(findings, func(found Finding) bool {
		at := place{Location: found.Location()}
		if !found.IsKubernetes() && found.Origin == report.UnsetProperty && found.Change == v1alpha1.ChangeAdded {
			at.item = found.ActualDigest
		}
		repeated := taken[at]
		taken[at] = true
		return repeated
	})
}

// sift grades each difference, and sets aside those that are ignored or below the threshold.
func (a *Assessment) sift(seen []Finding, rules Rules) {
	for _, found := range seen {
		found.Severity, found.Controlled = rules.severity(found), isControlled(found)
		found.IgnoredBy = rules.ignoredBy(found)
		if rules.hideValues {
			found.Expected, found.Actual, found.Item = "", "", ""
		}
		switch {
		case found.IgnoredBy != "":
			a.Ignored = append(a.Ignored, found)
		case found.Severity.Rank() < rules.minSeverity.Rank():
			found.IgnoredBy = byMinSeverity
			a.BelowThreshold = append(a.BelowThreshold, found)
		default:
			a.Findings = append(a.Findings, found)
		}
	}
	for _, list := range [][]Finding{a.Findings, a.Ignored, a.BelowThreshold} {
		slices.SortFunc(list, worstFirst)
	}
}

func (a *Assessment) driftedResources() map[string]bool {
	drifted := map[string]bool{}
	for _, found := range a.Findings {
		drifted[found.URN] = true
	}
	return drifted
}

func (a *Assessment) verify(unverified []v1alpha1.UnverifiedResource, seen []Finding, program preview, staleState map[string]bool) {
	drifted := a.driftedResources()
	for _, resource := range unverified {
		step, planned := program.steps[resource.URN]
		// No preview shows a field that the program does not declare.
		stillAdded := func(found Finding) bool { return found.ByOwner && isUnverified(found, resource) }
		differs := planned && len(touching(step, resource.Paths)) > 0 || slices.ContainsFunc(seen, stillAdded)
		switch {
		case !program.read(resource.URN), differs && drifted[resource.URN]:
			a.Unverified = append(a.Unverified, resource)
		case differs, staleState[resource.URN]:
			a.Watched = append(a.Watched, resource)
		}
	}
}

func (a *Assessment) conclude(evidence Evidence, rules Rules, program preview) {
	gaps := findGaps(evidence, rules, program)
	a.Incomplete, a.Cause, a.Truncated = gaps.incomplete, gaps.cause(), gaps.truncated
	a.failedPartway = gaps.refreshFailure != nil || evidence.Refresh.Aborted ||
		rules.againstProgram && evidence.Undeployed == "" && !program.whole
	a.Fingerprint = Fingerprint(a.Findings)
	a.Counts = v1alpha1.Counts{
		Tally:            Tally(a.Findings),
		Resources:        int32(evidence.Refresh.Resources),
		DriftedResources: int32(len(a.driftedResources())),
		Ignored:          int32(len(a.Ignored)),
		BelowThreshold:   int32(len(a.BelowThreshold)),
		Pending:          int32(len(a.Pending)),
	}

	switch {
	case len(a.Findings) > 0:
		a.Result, a.Reason, a.Message = v1alpha1.ResultDrifted, v1alpha1.ReasonChanges, a.Counts.Sentence()
		a.Severity = a.Findings[0].Severity
		if failure := cmp.Or(gaps.refreshFailure, gaps.programFailure); failure != nil && len(a.Incomplete) == 0 {
			// The message is the counts, so this is the status's only sign that the check was partial.
			a.Incomplete = []v1alpha1.IncompleteResource{{Reason: failure.Reason, Message: failure.Message}}
		}
	case gaps.refreshFailure != nil:
		a.Result, a.Reason, a.Message = v1alpha1.ResultFailed, gaps.refreshFailure.Reason, a.Cause
	case gaps.truncated:
		a.Result, a.Reason, a.Message = v1alpha1.ResultIncomplete, v1alpha1.ReasonTruncated, a.Cause
	case a.Cause != "":
		a.Result, a.Reason, a.Message = v1alpha1.ResultIncomplete, v1alpha1.ReasonIncomplete, a.Cause
	case evidence.Refresh.Empty:
		a.Cause = "The stack's state holds no resources to check. Deploy it, or check the stack's name, backend and targets"
		a.Result, a.Reason, a.Message = v1alpha1.ResultSkipped, v1alpha1.ReasonNotDeployed, a.Cause
	default:
		a.Result, a.Reason, a.Message = v1alpha1.ResultInSync, v1alpha1.ReasonNoChanges, v1alpha1.NoChangesMessage
	}
	a.Counts.Incomplete = int32(len(a.Incomplete))
}
