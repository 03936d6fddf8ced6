package pko

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
)

func deployedStack() *Stack {
	return &Stack{
		ObjectMeta: metav1.ObjectMeta{Generation: 2},
		Status: StackStatus{
			ObservedGeneration: 2,
			Conditions:         []metav1.Condition{{Type: "Ready", Status: metav1.ConditionTrue}},
			LastUpdate: &LastUpdate{
				Generation: 2, Type: "up", State: "succeeded", LastAttemptedCommit: "abc", LastSuccessfulCommit: "abc",
			},
		},
	}
}

func TestReadyIsTrustedOnlyWhenCurrent(t *testing.T) {
	for name, c := range map[string]struct {
		change          func(*Stack)
		ready, deployed bool
	}{
		"deployed":       {func(*Stack) {}, true, true},
		"new generation": {func(s *Stack) { s.Generation++ }, false, false},
		"reconcile request": {
			func(s *Stack) { s.Annotations = map[string]string{AnnotationReconcileRequest: "now"} }, false, true,
		},
		"update in flight":   {func(s *Stack) { s.Status.CurrentUpdate = &CurrentUpdate{} }, false, true},
		"being deleted":      {func(s *Stack) { s.DeletionTimestamp = new(metav1.Now()) }, false, true},
		"no status":          {func(s *Stack) { s.Status = StackStatus{} }, false, false},
		"preview":            {func(s *Stack) { s.Spec.Preview = true }, true, false},
		"last run a preview": {func(s *Stack) { s.Status.LastUpdate.Type = "preview" }, true, false},
		"failed": {func(s *Stack) {
			s.Status.Conditions[0].Status = metav1.ConditionFalse
			s.Status.LastUpdate.State = "failed"
		}, false, false},
	} {
		stack := deployedStack()
		c.change(stack)
		if stack.IsReady() != c.ready || stack.IsDeployed() != c.deployed {
			t.Errorf("%s: NotReady %q, IsDeployed %t", name, stack.NotReady(), stack.IsDeployed())
		}
	}
}

func TestOnlyUpdateSucceededIsSuccess(t *testing.T) {
	complete := UpdateCondition{Type: "Complete", Status: "True"}
	for _, c := range []struct {
		conditions []UpdateCondition
		want       Progress
	}{
		{nil, Waiting},
		{[]UpdateCondition{{"Progressing", "False", "WorkspaceNotReady"}}, Waiting},
		{[]UpdateCondition{{"Progressing", "True", "Progressing"}}, Progressing},
		{[]UpdateCondition{complete, {"Failed", "False", "UpdateSucceeded"}}, Succeeded},
		{[]UpdateCondition{complete, {"Failed", "False", "Progressing"}}, Failed},
		{[]UpdateCondition{complete, {"Failed", "True", "UpdateFailed"}}, Failed},
		{[]UpdateCondition{complete, {"Failed", "True", "Aborted"}}, Aborted},
		{[]UpdateCondition{complete}, Failed},
	} {
		if got := (&Update{Status: UpdateStatus{c.conditions}}).Progress(); got != c.want {
			t.Errorf("%v: got %d, want %d", c.conditions, got, c.want)
		}
	}
}

func TestAnUpdateMustNameEachTarget(t *testing.T) {
	for _, targets := range [][]string{nil, {"urn:pulumi:dev::app::a:b:C::web", "urn:pulumi:dev::app::a:b:C::*"}} {
		record := v1alpha1.UpdateRecord{Targets: targets}
		if CreateUpdate(t.Context(), nil, deployedStack(), nil, &v1alpha1.DriftCheck{}, record) == nil {
			t.Errorf("%q was accepted", targets)
		}
	}
}
