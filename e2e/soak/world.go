package main

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/e2e/sandbox/operator"
	"plumbline.dev/plumbline/e2e/testprovider/cloud"
)

const (
	namespace = "soak"
	// The policy fixing remediates at every slot, and watching never does.
	fixing, watching = "fixing", "watching"
	// usualLimit leaves the youngest of fixingStacks out.
	usualLimit = 3
	period     = 5 * time.Minute

	// Drift goes into this property of the resources net, db and excluded.
	driftedProperty, declaredValue = "size", "declared"
	// excluded is the resource that no fix may touch.
	excluded = "tuned"
)

// The Stacks are created in this order, which is also that of their names.
var (
	fixingStacks   = []string{"a", "b", "c", "d"}
	watchingStacks = []string{"e", "f"}
	allStacks      = []string{"a", "b", "c", "d", "e", "f"}
)

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: name} }

func theNamespace() *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}
}

// populate deploys the Stacks and creates the policies.
func (s *soak) populate() {
	s.moveClock(0)
	s.create(theNamespace())
	for _, name := range allStacks {
		record := s.ledger.stacks[name]
		stack := &operator.Stack{ObjectMeta: named(name), Spec: operator.StackSpec{
			Stack: "dev", ProgramRef: &corev1.LocalObjectReference{Name: name},
			EnvRefs: map[string]operator.EnvRef{cloud.DirVariable: {Type: "Literal", Literal: &operator.Literal{Value: string(record.cloud)}}},
		}}
		stack.Labels = map[string]string{"policy": record.policy}
		s.create(&operator.Program{ObjectMeta: named(name), Program: program("first")})
		s.create(stack)
	}
	for _, name := range allStacks {
		if !s.await(s.patience, s.ledger.stacks[name].ready) {
			s.must(fmt.Errorf("the Stack %s was not deployed", name))
		}
	}
	s.createPolicy(watching)
	s.createPolicy(fixing)
}

func (r *stackRecord) ready() bool {
	return r.stack != nil && meta.IsStatusConditionTrue(r.stack.Status.Conditions, "Ready")
}

// program changes only in the resource release, which never drifts.
func program(release string) map[string]json.RawMessage {
	thing := func(value string) string {
		return fmt.Sprintf(`{"type": %q, "properties": {%q: %q}}`, cloud.Type, driftedProperty, value)
	}
	return map[string]json.RawMessage{
		"resources": fmt.Appendf(nil, `{"net": %[1]s, "db": %[1]s, %[2]q: %[1]s, "release": %[3]s}`, thing(declaredValue), excluded, thing(release)),
	}
}

func (s *soak) createPolicy(name string) {
	if name == fixing {
		// The webhook admits no policy beyond the limit, so that falls afterwards.
		s.setLimit(len(fixingStacks))
		defer s.setLimit(usualLimit)
	}
	s.create(&v1alpha1.DriftPolicy{ObjectMeta: named(name), Spec: v1alpha1.DriftPolicySpec{
		StackSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"policy": name}},
		Schedules:     []v1alpha1.Schedule{{Cron: fmt.Sprintf("*/%.0f * * * *", period.Minutes()), AutoRemediate: name == fixing}},
		History:       v1alpha1.History{Limit: new(int32(3)), KeepChangesFor: "1h"},
		Remediation:   v1alpha1.RemediationRules{MaxAttempts: new(int32(100)), Exclude: []v1alpha1.ResourceMatch{{Name: excluded}}},
	}})
}

// checkNow asks for a check by hand, and returns its name.
func (s *soak) checkNow(stack string) string {
	name := stack + "-by-hand-" + unique()
	s.create(&v1alpha1.DriftCheck{ObjectMeta: named(name), Spec: v1alpha1.DriftCheckSpec{StackRef: v1alpha1.StackReference{Name: stack}}})
	return name
}

func (s *soak) setLimit(limit int) {
	s.annotate(theNamespace(), v1alpha1.AnnotationLimit, new(strconv.Itoa(limit)))
}

func (s *soak) requestDeployment(stack string) {
	s.annotate(&operator.Stack{ObjectMeta: named(stack)}, operator.ReconcileRequestAnnotation, new(unique()))
}

// moveClock goes to just after the first slot that is more than the distance away, and returns that slot.
// Real time never reaches a slot, so a check whose time is a slot's is that slot's check.
func (s *soak) moveClock(distance time.Duration) time.Time {
	s.clock.Lock()
	defer s.clock.Unlock()
	slot := s.box.Manager.Now().Add(distance + period).Truncate(period)
	s.must(s.box.Manager.SetClockOffset(time.Until(slot.Add(5 * time.Second))))
	return slot
}

func isSlot(t time.Time) bool { return t.Truncate(period).Equal(t) }

func unique() string { return strconv.FormatInt(time.Now().UnixMicro(), 36) }

func (s *soak) create(object client.Object) {
	s.persist(func() error { return client.IgnoreAlreadyExists(s.box.Client.Create(s.ctx, object)) })
}

func (s *soak) delete(object client.Object) {
	s.persist(func() error { return client.IgnoreNotFound(s.box.Client.Delete(s.ctx, object)) })
}

// annotate removes the annotation if value is nil.
func (s *soak) annotate(object client.Object, key string, value *string) {
	s.merge(object, map[string]any{"metadata": map[string]any{"annotations": map[string]*string{key: value}}})
}

func (s *soak) merge(object client.Object, patch map[string]any) {
	body, err := json.Marshal(patch)
	s.must(err)
	s.persist(func() error { return s.box.Client.Patch(s.ctx, object, client.RawPatch(types.MergePatchType, body)) })
}
