# Each guard is broken by replacing text that its file has exactly once.
# Where guards back each other up, all of them are broken together.

- name: slot-names
  caughtBy: [slot-once]
  faults: [lose-answer, kill-leader]
  edits:
    - file: internal/reconciler/policy_orders.go
      old: 'at.UTC().Format("060102-1504")'
      new: 'strconv.FormatInt(time.Now().UnixNano(), 36)'
    - file: internal/reconciler/policy_orders.go
      old: 'check.Spec.Scheduled == nil || check.Spec.Scheduled.PolicyName != policy.Name'
      new: 'true'

- name: slot-bookkeeping
  caughtBy: [slot-once, settles]
  faults: [delete-check, move-clock]
  edits:
    - file: internal/reconciler/policy.go
      old: 'recordSchedule(current, due, next)'
      new: 'recordSchedule(current, nil, next)'

- name: one-update
  caughtBy: [fix-once]
  faults: [lose-answer]
  edits:
    - file: internal/reconciler/check_update.go
      old: 'find[pko.Update](ctx, r.live, check.Namespace, record.Name)'
      new: |-
        find[pko.Update](ctx, r.live, check.Namespace, record.Name)
        if update != nil && record.State == v1alpha1.UpdateRecorded {
          record.Name += "-again"
          err = pko.CreateUpdate(ctx, r.cached, facts.stack, check, record)
        }

- name: limit
  caughtBy: [fix-permitted]
  faults: [lower-limit]
  edits:
    - file: internal/remedy/permit.go
      old: 'case p.BeyondLimit:'
      new: 'case false:'

- name: last-look-at-limit
  caughtBy: [fix-permitted]
  faults: [lower-limit]
  edits:
    - file: internal/reconciler/check_update.go
      old: 'objection, err := r.refusalUnder(ctx, r.live, facts, set)'
      new: |-
        objection, err := r.refusalUnder(ctx, r.live, facts, set)
        if objection != nil && objection.Reason == v1alpha1.HoldLimitExceeded { objection = nil }

- name: last-look-at-holds
  caughtBy: [fix-permitted]
  faults: [hold]
  edits:
    - file: internal/reconciler/check_update.go
      old: 'objection, err := r.refusalUnder(ctx, r.live, facts, set)'
      new: |-
        objection, err := r.refusalUnder(ctx, r.live, facts, set)
        if objection != nil && objection.Reason == v1alpha1.HoldOnHold { objection = nil }

- name: withdrawal
  caughtBy: [fix-permitted]
  faults: [hold-waiting-fix]
  edits:
    - file: internal/reconciler/check_update.go
      old: 'err = pko.WithdrawUpdate(ctx, r.cached, update)'
      new: 'objection = nil'

- name: exclusions
  caughtBy: [fix-targeted]
  faults: [cut-exec, stale-condition, lose-answer]
  edits:
    - file: internal/remedy/choose.go
      old: 'case c.excluded(r.urn):'
      new: 'case false:'

- name: unverified-carried
  caughtBy: [never-called-clean]
  faults: [fail-fix]
  edits:
    - file: internal/reconciler/check_job.go
      old: 'waiting := urnsOf(fix.Plan, v1alpha1.DecisionHold)'
      new: |-
        waiting := urnsOf(fix.Plan, v1alpha1.DecisionHold)
        if !facts.verifying() { j.unverified = nil }

- name: unverified-finalizer
  caughtBy: [never-called-clean]
  faults: [fail-fix]
  edits:
    - file: internal/reconciler/check.go
      old: 'r.setFinalizer(ctx, facts.check, controllerutil.AddFinalizer)'
      new: 'error(nil)'

- name: unread-is-not-clean
  caughtBy: [never-called-clean]
  faults: [fail-reads]
  edits:
    - file: internal/reconciler/check_job.go
      old: 'if evidence.NeedsProgram(rules) {'
      new: |-
        evidence.Refresh.Unread, evidence.Refresh.Failure, evidence.Refresh.Finished = nil, nil, true
        if evidence.NeedsProgram(rules) {

- name: deleted-verdict
  caughtBy: [never-called-clean]
  faults: [delete-check]
  edits:
    - file: internal/reconciler/stack.go
      old: 'standing.OfStack(stack, checks)'
      new: 'standing.Of(checks)'

- name: yield-to-deployment
  caughtBy: [yields]
  faults: [deploy]
  edits:
    - file: internal/reconciler/check.go
      old: 'case moved != nil:'
      new: 'case moved != nil && facts.pin().pod != run.Label.pod:'

- name: yield-to-new-pod
  caughtBy: [yields]
  faults: [roll-pod]
  edits:
    - file: internal/reconciler/check.go
      old: 'case moved != nil:'
      new: 'case moved != nil && moved.reason != v1alpha1.ReasonWorkspaceNotReady:'

- name: release-place
  caughtBy: [no-leak, settles]
  faults: [delete-check]
  edits:
    - file: internal/pool/pool.go
      old: 'if held.released {'
      new: 'if false {'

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
  faults: [cut-hung-exec]
  edits:
    - file: internal/runner/process_linux.go
      old: 'defer killSession(cmd.Process.Pid)'
      new: ''

- name: watchdog
  caughtBy: [no-leak]
  faults: [kill-runner]
  edits:
    - file: internal/runner/process_linux.go
      old: 'defer startWatchdog(cmd.Process.Pid)()'
      new: ''

- name: close-exec-input
  caughtBy: [no-leak]
  faults: [lose-answer, cut-exec]
  edits:
    - file: internal/workspace/workspace.go
      old: 'defer closer.Close()'
      new: '_ = closer'
