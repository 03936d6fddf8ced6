package main

import (
	"encoding/json"
	"fmt"
	"slices"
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

	// declaredValue is what the program gives each property.
	declaredValue = "declared"

	// The resources net and db drift in a way that an update undoes. Each of these drifts in its own way.
	excluded  = "tuned"  // like those, but no fix may touch it
	recreated = "disk"   // it is deleted
	replaced  = "volume" // undoing its drift replaces it, which needs approval
	adopted   = "rules"  // it gains a list item, which no fix would remove and an adoption keeps

	// renewingStack is where fixes create and replace. Its pod is never deleted, since a
	// creation that is killed half way needs a person.
	renewingStack = "c"
	// ownRequest starts each reconciliation request that the soak makes.
	ownRequest = "soak-"
)

// The Stacks are created in this order, which is also that of their names.
var (
	fixingStacks   = []string{"a", "b", "c", "d"}
	watchingStacks = []string{"e", "f"}
	allStacks      = []string{"a", "b", "c", "d", "e", "f"}
	rollingStacks  = []string{"a", "b", "d", "e", "f"}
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
		s.must(record.cloud.Misbehave(adopted, cloud.Behaviour{TrimsInputs: true}))
		dir := operator.EnvRef{Type: "Literal", Literal: &operator.Literal{Value: string(record.cloud)}}
		stack := &operator.Stack{ObjectMeta: named(name), Spec: operator.StackSpec{
			Stack: "dev", ProgramRef: &corev1.LocalObjectReference{Name: name},
			EnvRefs: map[string]operator.EnvRef{cloud.DirVariable: dir},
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
	// However short the run is, it has a creation, a replacement and an adoption.
	s.ledger.locked(func() {
		s.introduce(s.ledger.stacks[renewingStack], recreated, true)
		s.introduce(s.ledger.stacks[renewingStack], replaced, false)
		s.introduce(s.ledger.stacks[watchingStacks[0]], adopted, false)
	})
}

func (r *stackRecord) ready() bool {
	return r.stack != nil && meta.IsStatusConditionTrue(r.stack.Status.Conditions, "Ready")
}

// program changes only in the resource release, which never drifts.
func program(release string) map[string]json.RawMessage {
	type resource struct {
		Type       string           `json:"type"`
		Properties cloud.Properties `json:"properties"`
	}
	resources := map[string]resource{"release": {cloud.Type, properties("release", release)}}
	for _, name := range []string{"net", "db", excluded, recreated, replaced, adopted} {
		resources[name] = resource{cloud.Type, properties(name, declaredValue)}
	}
	encoded, _ := json.Marshal(resources) // strings cannot fail
	return map[string]json.RawMessage{"resources": encoded}
}

// properties gives a resource its one property.
func properties(resource, value string) cloud.Properties {
	switch resource {
	case replaced:
		return cloud.Properties{"zone": value}
	case adopted:
		return cloud.Properties{"securityGroupIds": slices.Compact([]string{declaredValue, value})}
	}
	return cloud.Properties{"size": value}
}

func (s *soak) createPolicy(name string) {
	var notified []v1alpha1.NotifyRule
	if name == watching {
		notified = []v1alpha1.NotifyRule{{Receiver: receiverName}}
	}
	if name == fixing {
		// The webhook admits no policy beyond the limit, so that falls afterwards.
		s.setLimit(len(fixingStacks))
		defer s.setLimit(usualLimit)
	}
	s.create(&v1alpha1.DriftPolicy{ObjectMeta: named(name), Spec: v1alpha1.DriftPolicySpec{
		StackSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"policy": name}},
		Schedules:     []v1alpha1.Schedule{{Cron: fmt.Sprintf("*/%.0f * * * *", period.Minutes()), AutoRemediate: name == fixing}},
		Notify:        notified,
		History:       v1alpha1.History{Limit: new(int32(3)), KeepChangesFor: "1h"},
		Remediation:   v1alpha1.RemediationRules{MaxAttempts: new(int32(100)), Exclude: []v1alpha1.ResourceMatch{{Name: excluded}}},
	}})
}

// checkNow asks for a check by hand, and returns its name.
func (s *soak) checkNow(stack string, action v1alpha1.Action) string {
	name := stack + "-by-hand-" + unique()
	spec := v1alpha1.DriftCheckSpec{StackRef: v1alpha1.StackReference{Name: stack}, Action: action}
	s.create(&v1alpha1.DriftCheck{ObjectMeta: named(name), Spec: spec})
	return name
}

func (s *soak) setLimit(limit int) {
	s.annotate(theNamespace(), v1alpha1.AnnotationLimit, new(strconv.Itoa(limit)))
}

func (s *soak) requestDeployment(stack string) {
	s.annotate(&operator.Stack{ObjectMeta: named(stack)}, operator.ReconcileRequestAnnotation, new(ownRequest+unique()))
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
