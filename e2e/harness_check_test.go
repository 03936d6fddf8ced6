package e2e

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"plumbline.dev/plumbline/api/v1alpha1"
)

// testCheck is a DriftCheck that exists.
type testCheck struct {
	Name string
	ns   *testNamespace
}

// CheckNamed finds a check that something else made.
func (ns *testNamespace) CheckNamed(name string) testCheck { return testCheck{name, ns} }

// Check runs a detect-only check now, and returns it once it has ended.
func (s *testStack) Check() *v1alpha1.DriftCheck {
	GinkgoHelper()
	return s.StartCheck(v1alpha1.ActionDetect).WaitEnded()
}

// StartCheck creates a check by hand, as the admin. It does not wait.
func (s *testStack) StartCheck(action v1alpha1.Action, changes ...func(*v1alpha1.DriftCheckSpec)) testCheck {
	GinkgoHelper()
	check := &v1alpha1.DriftCheck{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.ns.Name, GenerateName: s.Name + "-by-hand-"},
		Spec:       v1alpha1.DriftCheckSpec{StackRef: v1alpha1.StackReference{Name: s.Name}, Action: action},
	}
	for _, change := range changes {
		change(&check.Spec)
	}
	Expect(kube.Create(ctx, check)).To(Succeed())
	return s.ns.CheckNamed(check.Name)
}

// Checks lists the Stack's checks, oldest first.
func (s *testStack) Checks() []v1alpha1.DriftCheck {
	GinkgoHelper()
	var list v1alpha1.DriftCheckList
	Expect(kube.List(ctx, &list, client.InNamespace(s.ns.Name))).To(Succeed())
	checks := slices.DeleteFunc(list.Items, func(check v1alpha1.DriftCheck) bool { return check.Spec.StackRef.Name != s.Name })
	slices.SortStableFunc(checks, func(a, b v1alpha1.DriftCheck) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	return checks
}

// FirstCheck waits for the Stack to have a check, such as the one it gets when first selected, and returns the oldest.
func (s *testStack) FirstCheck() testCheck {
	GinkgoHelper()
	Eventually(s.Checks).ShouldNot(BeEmpty())
	return s.ns.CheckNamed(s.Checks()[0].Name)
}

// SlotCheck waits for the check that was made for a slot.
func (s *testStack) SlotCheck(slot time.Time) testCheck {
	GinkgoHelper()
	var found v1alpha1.DriftCheck
	Eventually(s.Checks).Should(ContainElement(beForSlot(slot), &found))
	return s.ns.CheckNamed(found.Name)
}

// beForSlot matches a DriftCheck that a policy made for the slot.
func beForSlot(slot time.Time) OmegaMatcher {
	return Satisfy(func(check v1alpha1.DriftCheck) bool {
		return check.Spec.Scheduled != nil && check.Spec.Scheduled.Time.Time.Equal(slot)
	})
}

func (c testCheck) Get() *v1alpha1.DriftCheck {
	GinkgoHelper()
	check := &v1alpha1.DriftCheck{}
	Expect(kube.Get(ctx, c.ns.Key(c.Name), check)).To(Succeed())
	return check
}

func (c testCheck) Status() v1alpha1.DriftCheckStatus {
	GinkgoHelper()
	return c.Get().Status
}

// WaitEnded returns the check once it has ended, however.
func (c testCheck) WaitEnded() *v1alpha1.DriftCheck {
	GinkgoHelper()
	return c.WaitPhase(v1alpha1.PhaseComplete)
}

// WaitPhase returns the check once it is in the phase. It fails at once if the check ends instead.
func (c testCheck) WaitPhase(phase v1alpha1.Phase) (check *v1alpha1.DriftCheck) {
	GinkgoHelper()
	Eventually(func() v1alpha1.Phase {
		if check = c.Get(); check.Ended() && check.Status.Phase != phase {
			StopTrying("the check ended").Attach("status", check.Status).Now()
		}
		return check.Status.Phase
	}).Should(Equal(phase))
	return check
}

// Approve approves the plan that the check holds, as the user of the namespace that it came from.
func (c testCheck) Approve() error {
	GinkgoHelper()
	check := c.Get()
	patch := client.MergeFrom(check.DeepCopy())
	check.Spec.ApprovedPlan = check.Status.Remediation.PlanDigest
	return c.ns.Client.Patch(ctx, check, patch)
}

// Delete does not wait for finalizers.
func (c testCheck) Delete() {
	GinkgoHelper()
	Expect(kube.Delete(ctx, &v1alpha1.DriftCheck{ObjectMeta: c.ns.Meta(c.Name)})).To(Succeed())
}

func (c testCheck) Exists() bool {
	GinkgoHelper()
	err := kube.Get(ctx, c.ns.Key(c.Name), &v1alpha1.DriftCheck{})
	Expect(client.IgnoreNotFound(err)).To(Succeed())
	return err == nil
}

// Keep adds a finalizer until the spec ends, so that the check's last status can be read after it is deleted.
func (c testCheck) Keep() {
	GinkgoHelper()
	edit := func(change func(client.Object, string) bool) error {
		return retry.RetryOnConflict(retry.DefaultRetry, func() error {
			check := c.Get()
			change(check, "e2e.plumbline.dev/keep")
			return kube.Update(ctx, check)
		})
	}
	Expect(edit(controllerutil.AddFinalizer)).To(Succeed())
	DeferCleanup(func() error { return edit(controllerutil.RemoveFinalizer) })
}
