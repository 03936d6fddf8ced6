# Each guard is broken by replacing text that its file has exactly once.
# Where guards back each other up, all of them are broken together.

- name: slot-once
  caughtBy: [slot-once]
  faults: [lose-answer, kill-leader, delete-check]
  edits:
    - file: internal/slots/orders.go
      old: 'order.at.UTC().Format("060102-1504")'
      new: 'strconv.FormatInt(time.Now().UnixNano(), 36)'
    - file: internal/slots/orders.go
      old: 'served != nil && !served.Time.Before(order.at)'
      new: 'served != nil && false'
    - file: internal/slots/orders.go
      old: 'case slot == nil || slot.PolicyName != policy.Name:'
      new: 'case true:'

- name: slot-bookkeeping
  caughtBy: [settles]
  afterWaiting: has not recorded its slot
  faults: [delete-check, move-clock]
  edits:
    - file: internal/reconciler/policy.go
      old: 'slots.RecordSchedule(current, due, next)'
      new: 'slots.RecordSchedule(current, nil, next)'

- name: one-update
  caughtBy: [fix-once]
  faults: [lose-answer]
  edits:
    - file: internal/reconciler/check_gather.go
      old: 'if err != nil || hasStarted {'
      new: |-
        if again := *check.CurrentUpdate(c); event.Update != nil && again.State == v1alpha1.UpdateRecorded {
          again.Name += "-again"
          err = pko.CreateUpdate(ctx, p.cached, p.facts.Stack, p.facts.Workspace.Pod, c, again)
        }
        if err != nil || hasStarted {

- name: limit
  caughtBy: [fix-permitted]
  faults: [lower-limit]
  edits:
    - file: internal/remedy/permit.go
      old: 'case p.BeyondLimit:'
      new: 'case false:'

- name: live-read-of-limit
  caughtBy: [fix-permitted]
  faults: [lower-limit]
  edits:
    - file: internal/check/submit.go
      old: 'case denial != nil:'
      new: 'case denial != nil && denial.Reason != v1alpha1.HoldLimitExceeded:'

- name: live-read-of-holds
  caughtBy: [fix-permitted]
  faults: [hold]
  edits:
    - file: internal/check/submit.go
      old: 'case denial != nil:'
      new: 'case denial != nil && denial.Reason != v1alpha1.HoldOnHold:'

- name: withdrawal
  caughtBy: [fix-permitted]
  afterWaiting: is left waiting to run
  faults: [hold-waiting-fix]
  edits:
    - file: internal/reconciler/check_effects.go
      old: 'return nil, pko.WithdrawUpdate(ctx, p.cached, effect.Update)'
      new: 'return nil, nil'

- name: approval
  caughtBy: [fix-approved]
  faults: [stale-approval]
  edits:
    - file: internal/check/plan.go
      old: 's.Check.Spec.ApprovedPlan == plan.Digest(s.Stack.Deployment())'
      new: 's.Check.Spec.ApprovedPlan != ""'

- name: exclusions
  caughtBy: [fix-targeted]
  faults: [cut-exec, stale-condition, lose-answer]
  edits:
    - file: internal/remedy/skip.go
      old: 'case c.excluded(r.urn, r.object):'
      new: 'case false:'

- name: unverified-carried
  caughtBy: [never-called-clean, record-true]
  faults: [fail-fix]
  edits:
    - file: internal/check/run.go
      old: 'var needApproval []string'
      new: |-
        var needApproval []string
        if s.from != Verifying { inspection.Baseline.Unverified = nil }
    - file: internal/baseline/refresh.go
      old: 'if stateHidesIt &&'
      new: 'if stateHidesIt && false &&'

- name: unread-is-not-clean
  caughtBy: [never-called-clean]
  faults: [fail-reads]
  edits:
    - file: internal/inspect/inspect.go
      old: 'if evidence.NeedsProgram(rules) {'
      new: |-
        evidence.Refresh.Unread, evidence.Refresh.Failure, evidence.Refresh.Finished = nil, nil, true
        if evidence.NeedsProgram(rules) {

- name: unread-finding-stays
  caughtBy: [record-true]
  faults: [fail-reads]
  edits:
    - file: internal/stackdrift/findings.go
      old: 'if !seen.Read(open.URN) {'
      new: 'if false {'

- name: yield-to-deployment
  caughtBy: [yields]
  faults: [deploy]
  edits:
    - file: internal/check/supervise.go
      old: 'if blocker == nil {'
      new: 'if blocker == nil || blocker.reason != v1alpha1.ReasonWorkspaceNotReady {'

- name: yield-to-new-pod
  caughtBy: [yields]
  faults: [roll-pod]
  edits:
    - file: internal/check/supervise.go
      old: 'if blocker == nil {'
      new: 'if blocker == nil || blocker.reason == v1alpha1.ReasonWorkspaceNotReady {'

- name: release-place
  caughtBy: [settles]
  afterWaiting: no check has read its Stack
  faults: [delete-check]
  edits:
    - file: internal/pool/pool.go
      old: 'if granted.cancelled {'
      new: 'if granted.cancelled { return'

- name: preview-only
  caughtBy: [state-untouched]
  faults: [move-clock, cut-exec]
  edits:
    - file: internal/runner/cli.go
      old: 'var out, errOut cappedBuffer'
      new: |-
        var out, errOut cappedBuffer
        if i := slices.Index(args, "--preview-only"); i >= 0 { args = slices.Replace(args, i, i+1, "--yes", "--skip-preview") }

- name: sweep-children
  caughtBy: [no-leak]
  afterWaiting: has the process
  faults: [cut-hung-exec]
  edits:
    - file: internal/runner/process_linux.go
      old: 'defer killSession(cmd.Process.Pid)'
      new: ''

- name: watchdog
  caughtBy: [no-leak]
  afterWaiting: has the process
  faults: [kill-runner]
  edits:
    - file: internal/runner/process_linux.go
      old: 'defer startWatchdog(cmd.Process.Pid)()'
      new: ''

- name: close-exec-input
  caughtBy: [no-leak]
  afterWaiting: goroutines at rest
  faults: [lose-answer, cut-exec]
  edits:
    - file: internal/workspace/workspace.go
      old: 'defer closer.Close()'
      new: '_ = closer'

- name: deployment-gate
  caughtBy: [hotfix-kept]
  faults: [block-deployment]
  edits:
    - file: internal/webhook/deployment.go
      old: 'if waits {'
      new: 'if waits && false {'

- name: sender-token
  caughtBy: [author-true]
  faults: [forge-event]
  edits:
    - file: internal/trigger/sender.go
      old: 'sender, found := s[sha256.Sum256([]byte(token))]'
      new: 'sender, found := Sender{Source: AWS}, true'

- name: gate-opens
  caughtBy: [deploys-freely]
  afterWaiting: after its hold was released
  faults: [block-deployment]
  edits:
    - file: internal/webhook/deployment.go
      old: 'if len(holds) == 0 {'
      new: 'if wasHeld = wasHeld || len(holds) > 0; !wasHeld {'
    - file: internal/webhook/deployment.go
      old: 'return !deployment.MayStart(stored.Status.WaitingDeployment), nil'
      new: |-
        return !deployment.MayStart(stored.Status.WaitingDeployment), nil
        }
        var wasHeld bool
        func _() {

- name: condition-rewritten
  caughtBy: [settles]
  afterWaiting: keeps the stale condition
  faults: [stale-condition]
  edits:
    - file: internal/reconciler/stack.go
      old: 'case isCurrent:'
      new: 'case isCurrent, have != nil:'

- name: retry-of-messages
  caughtBy: [told]
  faults: [stale-condition, move-clock]
  edits:
    - file: internal/notify/outbox.go
      old: 'case failed.final:'
      new: 'case true:'

- name: whole-warning
  caughtBy: [expires-fairly]
  faults: [stale-condition]
  edits:
    - file: internal/ttl/ttl.go
      old: 'if f.Now.Before(expiry.At.Time) {'
      new: 'if false {'

- name: partial-is-no-read
  caughtBy: [only-a-hint]
  faults: [repeat-event]
  edits:
    - file: internal/stackdrift/merge.go
      old: 'concludePartial(record, seen, before.Standing.Drift)'
      new: 'concludeWhole(record, seen)'
    - file: internal/stackdrift/merge.go
      old: '&& !o.IsPartial()'
      new: ''

- name: record-awaited
  caughtBy: [no-crash]
  faults: [delete-stackdrift]
  edits:
    - file: internal/reconciler/stack.go
      old: 'if err != nil || stackdrift.NeedsSeed(stack, stored, checks) {'
      new: 'if err != nil || stored.Name == "" || stackdrift.NeedsSeed(stack, stored, checks) {'
