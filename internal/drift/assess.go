package drift

import (
	"cmp"
	"slices"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/baseline"
	"plumbline.dev/plumbline/internal/propertypath"
	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/text"
)

// Assess applies the rules to the evidence.
func Assess(evidence Evidence, rules Rules) Assessment {
	if evidence.Refresh == nil {
		evidence.Refresh = report.Failed(report.ModeRefresh, report.ReasonRunnerFailed, "No refresh was run")
	}
	a := Assessment{
		ComparedWith:   v1alpha1.CompareWithState,
		Permalink:      evidence.Refresh.Permalink,
		RunEnvironment: evidence.Refresh.RunEnvironment,
		NotCovered:     evidence.Refresh.NotCovered,
		TwoOwners:      evidence.Refresh.TwoOwners,
		Unlisted:       evidence.Refresh.Unlisted,
		NotSeenAgain:   baseline.NotSeenAgain(evidence.Refresh),
		Only:           evidence.Only,
		Listed:         evidence.Refresh.Listed,
		Fates:          evidence.fates(),
	}
	evidence.Program = evidence.programWithVaryingMarked(rules)
	program := newPreview(evidence.Program, rules)
	program.dropSharedProperties(a.TwoOwners)
	a.describeComparison(evidence, rules, program)

	all := gather(evidence, rules, program)
	a.Restored = all.restored
	a.Source = sourceOf(evidence)
	// A targeted preview also has steps for what its targets need.
	all.seen = slices.DeleteFunc(all.seen, func(found Finding) bool { return !a.InScope(found.URN) })
	a.classify(all.seen, evidence.Baseline, rules)
	a.Providers = countByProvider(evidence.Refresh, program, a.Gone())
	a.verify(evidence, program, all.staleState)
	a.conclude(evidence, rules, program)
	return a
}

func (a *Assessment) describeComparison(evidence Evidence, rules Rules, program preview) {
	doubt := evidence.Baseline.Doubt.String()
	switch {
	case !rules.againstProgram && !evidence.doubtsState():
		// The state is the baseline, which needs no note.
	case !evidence.isDeployed():
		a.ComparisonNote = "Compared with the state only: " + evidence.Deployment.String()
		if evidence.doubtsState() {
			a.ComparisonNote = "A finding may be a change that is still to be deployed: " + doubt + ", and " + evidence.Deployment.String()
		}
		if evidence.Program != nil {
			a.Pending = program.pendingChanges(evidence)
		}
		if !program.whole {
			a.ComparisonNote += ". The program could not be previewed in full, so pending changes may be missing"
		}
	case !program.whole:
		a.ComparisonNote = "The program could not be previewed in full"
	case rules.againstProgram:
		a.ComparedWith = v1alpha1.CompareWithProgram
	default:
		a.ComparedWith = v1alpha1.CompareWithProgram
		a.ComparisonNote = "Compared with the program, since " + doubt
	}
}

// classify grades each difference, and sets aside those that are ignored or below the threshold.
func (a *Assessment) classify(seen []Finding, known baseline.Baseline, rules Rules) {
	var counted []Finding
	for _, found := range seen {
		found.Severity = rules.severity(found)
		found.IgnoredBy, found.ByException = rules.ignoredBy(found)
		found.FoundByUpgrade = found.Rule == "" && known.IsFoundByUpgrade(found.Location())
		if found.IgnoredBy == "" {
			counted = append(counted, found)
		} else {
			a.Ignored = append(a.Ignored, found)
		}
	}
	for _, found := range mergeSubtrees(counted) {
		// An exception can pin a merged finding too.
		found.IgnoredBy, found.ByException = rules.ignoredBy(found)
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
		if rules.hideValues {
			hideValues(list)
		}
	}
}

func hideValues(findings []Finding) {
	for i := range findings {
		findings[i].Expected = ""
		findings[i].Actual = ""
		findings[i].Item = ""
		findings[i].source.Exact = findings[i].source.Exact.WithoutValues()
		hideValues(findings[i].Parts)
	}
}

func (a *Assessment) driftedResources() map[string]bool {
	drifted := map[string]bool{}
	for _, found := range a.Findings {
		drifted[found.URN] = true
	}
	return drifted
}

// verify says which of the unverified resources stay so.
func (a *Assessment) verify(evidence Evidence, program preview, staleState map[string]bool) {
	drifted := a.driftedResources()
	for _, resource := range evidence.Baseline.Unverified {
		// No preview shows a field that the program does not declare.
		stillAdded := func(found Finding) bool { return found.InState && isAt(found, resource) }
		differsFromProgram := slices.ContainsFunc(program.differencesAt(resource.URN, resource.Paths), isUnexcused)
		differs := differsFromProgram || slices.ContainsFunc(a.Findings, stillAdded)

		event := baseline.Matches
		switch {
		case !program.read(resource.URN):
			event = baseline.Unread
		case differs && drifted[resource.URN]:
			event = baseline.Drifts
		case differs:
			event = baseline.Excused
		case staleState[resource.URN]:
			event = baseline.OnlyStateDiffers
			if slices.Contains(evidence.Refresh.Interrupted, resource.URN) {
				event = baseline.Interrupted
			}
			a.StaleState = append(a.StaleState, resource.URN)
		}
		switch baseline.Unverified.After(event) {
		case baseline.Unverified:
			a.Unverified = append(a.Unverified, resource)
		case baseline.Watched:
			a.Watched = append(a.Watched, resource)
		}
	}
}

// isAt reports whether a finding is at a path that is unverified. With no paths listed, all are.
func isAt(found Finding, resource v1alpha1.UnverifiedResource) bool {
	if found.URN != resource.URN || found.Object != "" {
		return false
	}
	overlaps := func(path string) bool { return propertypath.Overlaps(path, found.Path) }
	return len(resource.Paths) == 0 || slices.ContainsFunc(resource.Paths, overlaps)
}

// conclude sets the counts and the result. It says InSync only if there is no gap.
func (a *Assessment) conclude(evidence Evidence, rules Rules, program preview) {
	gaps := findGaps(evidence, rules, program)
	a.Incomplete = gaps.incomplete
	a.HasGaps = gaps.exist()
	a.Cause = gaps.cause()
	a.Truncated = gaps.truncated
	a.ExportFailure = gaps.exportFailure
	programFailed := evidence.needsWholeProgram(rules) && !program.whole
	a.failedPartway = gaps.refreshFailure != nil || evidence.Refresh.Aborted || programFailed
	a.Fingerprint = Fingerprint(a.Findings)
	a.Counts = v1alpha1.Counts{
		Tally:            Tally(a.Findings),
		Resources:        int32(evidence.Refresh.Resources),
		DriftedResources: int32(len(a.driftedResources())),
		Ignored:          int32(len(a.Ignored)),
		BelowThreshold:   int32(len(a.BelowThreshold)),
		Pending:          int32(len(a.Pending)),
	}
	for _, count := range a.Unlisted {
		a.Counts.Ignored += int32(count)
	}

	switch {
	case len(a.Findings) > 0:
		a.Result = v1alpha1.ResultDrifted
		a.Reason = v1alpha1.ReasonChanges
		a.Message = a.Counts.Sentence()
		a.Severity = a.Findings[0].Severity
		if failure := cmp.Or(gaps.refreshFailure, gaps.programFailure, gaps.exportFailure); failure != nil && len(a.Incomplete) == 0 {
			// The message is the counts, so this is the status's only sign that the check was partial.
			a.Incomplete = []v1alpha1.IncompleteResource{{Reason: failure.Reason, Message: failure.Message}}
		}
	case gaps.refreshFailure != nil:
		a.Result = v1alpha1.ResultFailed
		a.Reason = gaps.refreshFailure.Reason
		a.Message = a.Cause
	case gaps.truncated:
		a.Result = v1alpha1.ResultIncomplete
		a.Reason = v1alpha1.ReasonTruncated
		a.Message = a.Cause
	case a.HasGaps:
		a.Result = v1alpha1.ResultIncomplete
		a.Reason = v1alpha1.ReasonIncomplete
		a.Message = a.Cause
	case evidence.Refresh.Empty:
		a.Cause = "The stack's state holds no resources to check. Deploy it, or check the stack's name, backend and targets"
		a.Result = v1alpha1.ResultSkipped
		a.Reason = v1alpha1.ReasonNotDeployed
		a.Message = a.Cause
	case a.IsPartial():
		a.Result = v1alpha1.ResultInSync
		a.Reason = v1alpha1.ReasonNoChanges
		a.Message = "No drift in the " + text.Count(len(a.Only), "resource") + " that this partial check read. The rest were not read"
	default:
		a.Result = v1alpha1.ResultInSync
		a.Reason = v1alpha1.ReasonNoChanges
		a.Message = v1alpha1.NoChangesMessage
	}
	a.Counts.Incomplete = int32(len(a.Incomplete))
}
