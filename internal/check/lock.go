package check

import (
	"fmt"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/drift"
)

// An Update that is killed leaves the state locked, and PKO's next deployment stalls. A backend cannot be asked
// whether it is locked. But an Update that ends in any other way adds to Pulumi's history, so that is compared.

// suspectLock notes an Update that was running and did not succeed. The next run clears the note if the history has moved.
func (s *step) suspectLock() {
	record := CurrentUpdate(s.Check)
	if s.Record != nil && record.History != "" {
		s.Record.Lock = &v1alpha1.StateLock{Update: record.Name, History: record.History}
	}
}

// reportLock makes a lock the cause of a result, for as long as the history has not moved.
func (s *step) reportLock(seen *drift.Assessment) {
	lock := s.Record.Lock
	// A partial check leaves the Stack's result alone, so it must not clear the cause of that.
	if lock == nil || seen.IsPartial() {
		return
	}
	if seen.History != "" && seen.History != lock.History {
		s.Record.Lock = nil
		return
	}
	cause := s.lockAdvice()
	if !seen.ReadAll() {
		cause += ". " + seen.Cause
	}
	seen.HasGaps = true
	seen.Cause = cause
	if seen.Result == v1alpha1.ResultInSync {
		seen.Result = v1alpha1.ResultIncomplete
		seen.Reason = v1alpha1.ReasonLocked
	}
	if seen.Result != v1alpha1.ResultDrifted {
		seen.Message = cause
	}
}

func (s *step) lockAdvice() string {
	return fmt.Sprintf("The Update %s never recorded its end, so the state is most likely still locked, and deployments will stall. "+
		"Once nothing is running on the Stack, run pulumi cancel in its project with its stack selected, and then deploy it", s.Record.Lock.Update)
}
