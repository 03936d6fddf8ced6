package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/e2e/sandbox/operator"
	"plumbline.dev/plumbline/e2e/testprovider/cloud"
)

var _ = Describe("What is known of a Stack", Ordered, ContinueOnFailure, needsSandbox, func() {
	var (
		s      *fixable
		policy *testPolicy
		told   func() []notification
	)
	beNotChecked := beCondition(metav1.ConditionUnknown, v1alpha1.ReasonNotChecked)
	label := func(env string) {
		s.Edit(func(stack *operator.Stack) { metav1.SetMetaDataLabel(&stack.ObjectMeta, "env", env) })
	}
	// expectFreshCheck lets the Stack drift while no policy sees it. Its old InSync must not come back with it.
	expectFreshCheck := func(comeBack func()) {
		GinkgoHelper()
		s.set("cache", "size", "huge")
		waitReached := s.holdReads("cache", cloud.Behaviour{})
		comeBack()

		waitReached()
		Eventually(policy.Status).Should(HaveField("Summary", Equal(&v1alpha1.PolicySummary{Selected: 1, Unknown: 1})))
		Expect(s.Condition()).To(Or(BeNil(), beNotChecked))
		Eventually(s.Drift).Should(HaveField("Status.State", v1alpha1.StateNotChecked))

		s.misbehave("cache", cloud.Behaviour{})
		Eventually(s.Condition).Should(beDrifted)
	}

	BeforeAll(func() {
		told = newReceiver()
		s = deployFixable(fixableProgram)
		label("production")
		policy = s.ns.Policy("production").Selecting("env", "production").With(notifying).Create()
		s.FirstCheck().WaitEnded()
	})

	It("ends resource by resource, and only for one that was read", func() {
		Expect(s.cloud.Set("db", "securityGroupIds", []string{"sg-dev"})).To(Succeed())
		s.set("cache", "description", "edited")
		first := s.Check()
		Expect(first.Status.Counts.Tally).To(Equal(v1alpha1.Tally{Changed: 2, High: 1, Low: 1}))

		By("failing to read the resource with the High drift")
		s.misbehave("db", cloud.Behaviour{ReadError: "status 503: Service Unavailable"})
		partial := s.Check()
		Expect(partial.Status.Findings).To(ConsistOf(beAbout("cache")))
		Eventually(policy.Status).Should(HaveField("Stacks", ConsistOf(HaveField("LastCheckName", partial.Name))))
		Expect(policy.Status().Stacks).To(ConsistOf(HaveField("Severity", v1alpha1.SeverityHigh)))

		By("fixing the other")
		Expect(s.startFix().ended()).To(haveOutcome(v1alpha1.OutcomePartlyHealed))
		Expect(s.calls()).To(Equal([]string{"update cache"}))
		Eventually(s.Condition).Should(And(beDrifted, HaveField("Message", HavePrefix(oneChange))))
		Expect(s.Drift().Status).To(And(
			HaveField("Since", first.Status.DriftedSince),
			HaveField("Findings", ConsistOf(And(beAbout("db"), HaveField("Unread", true), HaveField("CheckName", first.Name)))),
		))

		By("reading it again, put right")
		Expect(s.cloud.Set("db", "securityGroupIds", []string{"sg-prod"})).To(Succeed())
		s.misbehave("db", cloud.Behaviour{})
		Expect(told()).NotTo(ContainElement(HaveField("Event", v1alpha1.NotifyResolved)))
		s.Check()
		Eventually(told).Should(ContainElement(beResolveOfHigh(s.Name)))
		Expect(told()).To(HaveEach(Or(HaveField("Event", v1alpha1.NotifyFailed), HaveField("Severity", v1alpha1.SeverityHigh))))
	})

	Context("when it was in sync", func() {
		BeforeEach(func() {
			s.misbehave("cache", cloud.Behaviour{})
			s.set("cache", "size", "small")
			slot := policy.NextSlot()
			Expect(s.SlotCheck(slot).WaitEnded().Status.Result).To(Equal(v1alpha1.ResultInSync))
			Eventually(s.Condition).Should(beClean)
		})

		It("is not current once a policy selects the Stack again", func() {
			label("staging")
			Eventually(s.Condition).Should(BeNil())
			Eventually(policy.Status).Should(HaveField("Summary", Equal(&v1alpha1.PolicySummary{})))

			expectFreshCheck(func() { label("production") })
		})

		It("is not inherited by a Stack that is made again after --cascade=orphan", func() {
			old := s.Get()
			s.ns.Kubectl("delete", "stack", s.Name, "--cascade=orphan")
			again := &operator.Stack{ObjectMeta: s.ns.Meta(s.Name), Spec: old.Spec}
			again.Labels = old.Labels

			expectFreshCheck(func() { Expect(kube.Create(ctx, again)).To(Succeed()) })

			Expect(s.Drift()).To(And(
				HaveField("Status.StackUID", again.UID), HaveField("OwnerReferences", ConsistOf(HaveField("UID", again.UID)))))
		})
	})
})
