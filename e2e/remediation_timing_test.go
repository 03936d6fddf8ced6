package e2e

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/e2e/sandbox/operator"
	"plumbline.dev/plumbline/e2e/testprovider/cloud"
)

var _ = Describe("When things change around a fix", needsSandbox, func() {
	var s *fixable
	BeforeEach(func() { s = deployFixable(fixableProgram) })

	It("only detects, and says why, if a hold is set or the limit lowered between the slot and the fix", func() {
		policy := s.govern()
		s.set("db", "size", "huge")
		// meanwhile acts while the slot's check is making its plan.
		meanwhile := func(act func()) *v1alpha1.Remediation {
			gate := s.HoldPulumi("preview")
			check := s.SlotCheck(policy.NextSlot())
			gate.WaitReached()
			act()
			gate.Release()
			ended := check.WaitEnded()
			Expect(ended.Status.Result).To(Equal(v1alpha1.ResultDrifted))
			return ended.Status.Remediation
		}
		for kind, name := range map[string]string{"stack": s.Name, "namespace": s.ns.Name} {
			var release func()
			Expect(meanwhile(func() { release = s.setHold(kind, name) })).To(And(haveHolds("OnHold"), HaveField("Message", ContainSubstring("incident 42"))))
			release()
		}
		Expect(meanwhile(func() { s.ns.SetLimit("0") })).To(haveHolds("LimitExceeded"))
		Eventually(policy.Condition).WithArguments(v1alpha1.ConditionRemediationLimited).Should(beCondition(metav1.ConditionTrue, v1alpha1.ReasonLimitExceeded))
		Expect(s.ourUpdates()).To(BeEmpty())
	})

	It("stands back for a deployment that starts while it plans", func() {
		s.set("db", "size", "huge")
		gate := s.HoldPulumi("preview")
		check := s.startFix()
		gate.WaitReached()
		resume := s.ns.Pause(operator.Updates)
		s.RequestReconcile()
		Eventually(check.Status).Should(HaveField("Reason", v1alpha1.ReasonStackNotReady))
		Expect(s.ourUpdates()).To(BeEmpty())
		gate.Release()
		resume()
		Expect(check.ended()).To(haveOutcome(v1alpha1.OutcomeHealed))
	})

	DescribeTable("withdraws an Update that has not started", func(act func(), reason string) {
		s.set("db", "size", "huge")
		resume := s.ns.Pause(operator.Updates)
		check := s.startFix()
		Eventually(s.ourUpdates).Should(HaveLen(1))
		act()
		Eventually(s.ourUpdates).Should(BeEmpty())
		resume()

		Expect(check.ended()).To(And(haveOutcome(v1alpha1.OutcomeSuperseded), haveHolds(reason)))
		Expect(s.calls()).NotTo(ContainElement("update db"))
		Eventually(s.Condition).Should(beDrifted)
	},
		Entry("when PKO starts a deployment", func() { s.SetProgram(strings.Replace(fixableProgram, "a cache", "new", 1)) }, "StackMovedOn"),
		Entry("when its plan has grown old", func() { advanceClock(11 * time.Minute) }, "StackMovedOn"),
		Entry("when a hold is set", func() { s.setHold("namespace", s.ns.Name) }, "OnHold"),
	)

	It("makes exactly one Update, and finishes, though the manager is killed at every step", func() {
		restart := func() { killManager(); startManager() }
		updateState := func(check testCheck) v1alpha1.UpdateState {
			if fix := check.Status().Remediation; fix != nil && len(fix.Updates) > 0 {
				return fix.Updates[0].State
			}
			return ""
		}
		s.set("db", "size", "huge")
		s.misbehave("db", cloud.Behaviour{UpdateBlocks: true})

		By("planning")
		planning := s.HoldPulumi("preview")
		check := s.startFix()
		planning.WaitReached()
		restart()

		By("having recorded the Update, but not created it")
		unblock := s.blockWrites("auto.pulumi.com", "updates", func() error {
			return kube.Create(ctx, &operator.Update{ObjectMeta: s.ns.Meta("probe"), Spec: operator.UpdateSpec{Type: "preview"}}, client.DryRunAll)
		})
		planning.Release()
		Eventually(updateState).WithArguments(check).Should(Equal(v1alpha1.UpdateRecorded))
		killManager()
		Expect(s.ourUpdates()).To(BeEmpty())
		unblock()

		By("having created it, but not recorded that")
		resume := s.ns.Pause(operator.Updates)
		unblock = s.blockWrites(v1alpha1.GroupVersion.Group, "driftchecks/status", func() error {
			return kube.Status().Update(ctx, check.Get(), client.DryRunAll)
		})
		startManager()
		Eventually(s.ourUpdates).Should(HaveLen(1))
		killManager()
		Expect(updateState(check)).To(Equal(v1alpha1.UpdateRecorded))
		created := s.ourUpdates()[0].UID
		unblock()
		startManager()

		By("applying")
		resume()
		Eventually(s.calls).ShouldNot(BeEmpty())
		restart()

		By("verifying")
		verifying := s.HoldPulumi("preview")
		s.misbehave("db", cloud.Behaviour{})
		verifying.WaitReached()
		restart()
		verifying.Release()

		Expect(check.ended()).To(haveOutcome(v1alpha1.OutcomeHealed))
		Expect(s.ourUpdates()).To(ConsistOf(HaveField("UID", created)))
		Expect(s.calls()).To(Equal([]string{"update db"}))
	})

	It("says that its lock made PKO give up, and leaves the retry to a person", func() {
		s.set("db", "size", "huge")
		s.misbehave("db", cloud.Behaviour{UpdateBlocks: true})
		check := s.startFix()
		Eventually(s.calls).ShouldNot(BeEmpty())
		s.Edit(func(stack *operator.Stack) { stack.Spec.RetryMaxBackoffDurationSeconds = 1 })
		Eventually(func() bool { return meta.IsStatusConditionTrue(s.Get().Status.Conditions, "Stalled") }).Should(BeTrue())

		s.misbehave("db", cloud.Behaviour{})
		fix := check.ended()
		Expect(s.Get().Annotations).NotTo(HaveKey(operator.ReconcileRequestAnnotation))
		Expect(fix).To(And(haveOutcome(v1alpha1.OutcomeHealed), HaveField("Message", ContainSubstring("PKO gave up"))))

		s.runSuggestedDeployment(fix)
		Expect(s.calls()).To(Equal([]string{"update db"}))
	})

	It("verifies an Update that vanishes while it runs, and does not make it again", func() {
		s.set("db", "size", "huge")
		s.misbehave("db", cloud.Behaviour{UpdateBlocks: true})
		check := s.startFix()
		Eventually(s.calls).ShouldNot(BeEmpty())
		Eventually(check.Status).Should(HaveField("Remediation.Updates", ConsistOf(HaveField("State", v1alpha1.UpdateCreated))))
		Expect(kube.Delete(ctx, &s.ourUpdates()[0])).To(Succeed())
		Expect(check.ended()).To(And(haveOutcome(v1alpha1.OutcomeFailed), HaveField("Updates", ConsistOf(HaveField("State", v1alpha1.UpdateUnknown)))))

		s.misbehave("db", cloud.Behaviour{})
		Eventually(s.Check).Should(HaveField("Status.Result", v1alpha1.ResultInSync))
		Expect(s.calls()).To(Equal([]string{"update db"}))
	})
})
