package main

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/e2e/sandbox"
	"plumbline.dev/plumbline/e2e/sandbox/controlplane"
	"plumbline.dev/plumbline/internal/drift"
	"plumbline.dev/plumbline/internal/ledger"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/policy"
	"plumbline.dev/plumbline/internal/stackdrift"
	"plumbline.dev/plumbline/internal/text"
)

const (
	teamLabel        = "example.com/team"
	clusterPolicy    = "all"
	clusterPolicyUID = "5f0c1e52-7d1b-4c55-9a43-2b6f8e0d7a11"
)

// tenant is one namespace of a fleet.
type tenant struct {
	namespace string
	// stacks is per policy, and history per Stack.
	policies, stacks, history int
	// cluster makes its one policy the copy of clusterPolicy.
	cluster bool
	// first is the number of its first Stack.
	first int
	// resources is how many each Stack's inventory lists.
	resources int
}

// seeder writes a tenant as it would be after a long time in service, so that a manager finds nothing to catch up on.
type seeder struct {
	tenant
	now     time.Time
	records []controlplane.Record
	err     error
}

func (t tenant) seed(ctx context.Context, box *sandbox.Sandbox) error {
	if err := box.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: t.namespace, Labels: map[string]string{teamLabel: ""}}}); err != nil {
		return err
	}
	s := &seeder{tenant: t, now: time.Now().Truncate(time.Hour)}
	for i := range t.policies {
		governing := s.addPolicy(fmt.Sprintf("team-%d", i))
		for j := range t.stacks {
			s.addStack(stackName(t.first+i*t.stacks+j), governing)
		}
	}
	if s.err != nil {
		return s.err
	}
	return box.ControlPlane.Store(ctx, s.records)
}

func (s *seeder) meta(name string, labels map[string]string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: s.namespace, Name: name, Labels: labels,
		UID: uuid.NewUUID(), Generation: 1, CreationTimestamp: metav1.NewTime(s.now.AddDate(0, -2, 0)),
	}
}

func (s *seeder) addPolicy(name string) *v1alpha1.DriftPolicy {
	made := &v1alpha1.DriftPolicy{ObjectMeta: s.meta(name, nil), Spec: s.policySpec(name)}
	if s.cluster {
		made = s.copyOfClusterPolicy()
	}
	s.add("drift.plumbline.dev/driftpolicies", v1alpha1.GroupVersion.WithKind(v1alpha1.DriftPolicyKind), made)
	return made
}

// policySpec selects a team's Stacks, on a schedule that is half a day away.
func (s *seeder) policySpec(team string) v1alpha1.DriftPolicySpec {
	spec := v1alpha1.DriftPolicySpec{
		StackSelector: &metav1.LabelSelector{MatchLabels: map[string]string{teamLabel: team}},
		Schedules:     []v1alpha1.Schedule{{Cron: dailyAt(s.now.Add(12 * time.Hour))}},
	}
	spec.SetDefaults()
	return spec
}

// copyOfClusterPolicy also has the first tenant add the cluster policy itself.
func (s *seeder) copyOfClusterPolicy() *v1alpha1.DriftPolicy {
	tenants := metav1.LabelSelectorRequirement{Key: teamLabel, Operator: metav1.LabelSelectorOpExists}
	original := &v1alpha1.ClusterDriftPolicy{ObjectMeta: s.meta(clusterPolicy, nil), Spec: v1alpha1.ClusterDriftPolicySpec{
		NamespaceSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{tenants}},
		DriftPolicySpec:   s.policySpec(policy.CopyPrefix + clusterPolicy),
	}}
	original.Namespace = ""
	original.UID = clusterPolicyUID
	if s.first == 0 {
		s.add("drift.plumbline.dev/clusterdriftpolicies", v1alpha1.GroupVersion.WithKind(v1alpha1.ClusterDriftPolicyKind), original)
	}
	made := policy.CopyOf(original, s.namespace)
	owners := made.OwnerReferences
	made.ObjectMeta = s.meta(made.Name, made.Labels)
	made.OwnerReferences = owners
	return &made
}

func dailyAt(t time.Time) string { return fmt.Sprintf("%d %d * * *", t.UTC().Minute(), t.UTC().Hour()) }

func (s *seeder) addStack(name string, governing *v1alpha1.DriftPolicy) {
	commit := text.Digest(40, s.namespace, name)
	stack := &pko.Stack{
		ObjectMeta: s.meta(name, map[string]string{
			teamLabel: governing.Name, "kustomize.toolkit.fluxcd.io/name": "stacks",
			"kustomize.toolkit.fluxcd.io/namespace": s.namespace,
		}),
		Spec: pko.StackSpec{Stack: "example/" + name + "/production"},
		Status: pko.StackStatus{ObservedGeneration: 1, LastUpdate: &pko.LastUpdate{
			Name: name + "-19a2b3c4d5e", Generation: 1, Type: string(pko.UpdateUp), State: "succeeded",
			LastAttemptedCommit: commit, LastSuccessfulCommit: commit,
			LastResyncTime: metav1.NewTime(s.now.AddDate(0, -1, 0)),
		}},
	}
	stack.Finalizers = []string{"finalizer.stack.pulumi.com"}

	record := s.addHistory(stack, governing)
	if s.resources > 0 {
		record.Inventory = &v1alpha1.Inventory{Time: record.Standing.Time, Deployment: stack.Deployment(), Resources: inventoryOf(name, s.resources)}
	}
	// As in a fleet that has been checked today already.
	ledger.NoteResult(record, s.now)
	record.Journal.Day = s.now.UTC().Format(time.DateOnly)
	record.Journal.Owed = nil
	stored := &v1alpha1.StackDrift{ObjectMeta: s.meta(name, nil), Status: *record}
	stored.OwnerReferences = []metav1.OwnerReference{stack.OwnerReference()}
	s.add("drift.plumbline.dev/stackdrifts", v1alpha1.GroupVersion.WithKind(v1alpha1.StackDriftKind), stored)

	_, announced := stackdrift.Announce(record, "")
	stack.Annotations = map[string]string{
		v1alpha1.AnnotationLastCheckName: record.LastCheck.Name,
		v1alpha1.AnnotationLastCheckTime: record.Standing.Time.UTC().Format(time.RFC3339),
		v1alpha1.AnnotationAnnounced:     announced,
	}
	ours := stackdrift.Condition(record)
	ours.LastTransitionTime = stack.CreationTimestamp
	stack.Status.Conditions = []metav1.Condition{ours, {
		Type: "Ready", Status: metav1.ConditionTrue, Reason: "ProcessingCompleted",
		Message: "the stack has been processed and is up to date", LastTransitionTime: stack.CreationTimestamp,
	}}
	s.add("pulumi.com/stacks", pko.StackKind, stack)
	s.addWorkspace(stack)
}

// addHistory adds hourly checks that all saw what the canned node reports. The
// first, where any drift began, is left out as if pruned.
func (s *seeder) addHistory(stack *pko.Stack, governing *v1alpha1.DriftPolicy) *stackdrift.Record {
	record := stackdrift.Of(stack, nil, governing)
	seen := drift.Assess(drift.Evidence{Refresh: cannedReport(stack.Name)}, drift.RulesFor(&governing.Spec, stack.Name))
	for age := s.history; age >= 0; age-- {
		at := metav1.NewTime(s.now.Add(-time.Duration(age) * time.Hour))
		check := scheduledCheck(stack, governing.Name, at.Time)
		check.UID = uuid.NewUUID()
		check.Generation = 1
		check.CreationTimestamp = at
		check.Status = v1alpha1.DriftCheckStatus{
			ObservedGeneration: 1, Phase: v1alpha1.PhaseComplete, PolicyName: governing.Name,
			Revision: stack.Revision(), StartTime: &at, CompletionTime: &at,
			Conditions: []metav1.Condition{{
				Type: v1alpha1.ConditionComplete, Status: metav1.ConditionTrue,
				Reason: seen.Reason, Message: seen.Message,
				ObservedGeneration: 1, LastTransitionTime: at,
			}},
		}
		seen.Record(&check.Status)
		stackdrift.Merge(record, stackdrift.Observation{
			Assessment: &seen, Check: check, Time: at.Time, Deployment: stack.Deployment(), Listed: true,
		})
		check.Status.Standing = record.Standing.DeepCopy()
		stackdrift.Track(record, check)
		if age < s.history {
			s.add("drift.plumbline.dev/driftchecks", v1alpha1.GroupVersion.WithKind(v1alpha1.DriftCheckKind), check)
		}
	}
	return record
}

// scheduledCheck is a check as the manager makes them.
func scheduledCheck(stack *pko.Stack, policyName string, slot time.Time) *v1alpha1.DriftCheck {
	return &v1alpha1.DriftCheck{
		TypeMeta: metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.DriftCheckKind},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: stack.Namespace, Name: stack.Name + slot.UTC().Format("-060102-1504"),
			Labels:          map[string]string{v1alpha1.LabelStack: stack.Name, v1alpha1.LabelPolicy: policyName},
			Annotations:     map[string]string{v1alpha1.AnnotationRequestedBy: managerUser},
			OwnerReferences: []metav1.OwnerReference{stack.OwnerReference()},
		},
		Spec: v1alpha1.DriftCheckSpec{
			StackRef: v1alpha1.StackReference{Name: stack.Name}, Action: v1alpha1.ActionDetect,
			Scheduled: &v1alpha1.Scheduled{PolicyName: policyName, Time: metav1.NewTime(slot)},
		},
	}
}

// add gives the object managed fields, which are about half of what a real one weighs.
func (s *seeder) add(resource string, kind schema.GroupVersionKind, object client.Object) {
	object.GetObjectKind().SetGroupVersionKind(kind)
	var tree map[string]any
	s.note(json.Unmarshal(s.encode(object), &tree))
	object.SetManagedFields([]metav1.ManagedFieldsEntry{{
		Manager: "seed", Operation: metav1.ManagedFieldsOperationUpdate,
		APIVersion: kind.GroupVersion().String(), Time: new(metav1.NewTime(s.now)),
		FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(string(s.encode(fieldsOf(tree)))),
	}})
	key := path.Join("/registry", resource, object.GetNamespace(), object.GetName())
	s.records = append(s.records, controlplane.Record{Key: []byte(key), Value: s.encode(object)})
}

func (s *seeder) encode(value any) []byte {
	encoded, err := json.Marshal(value)
	s.note(err)
	return encoded
}

func (s *seeder) note(err error) {
	if s.err == nil {
		s.err = err
	}
}

func fieldsOf(tree map[string]any) map[string]any {
	fields := map[string]any{}
	for name, value := range tree {
		inner, _ := value.(map[string]any)
		fields["f:"+name] = fieldsOf(inner)
	}
	return fields
}
