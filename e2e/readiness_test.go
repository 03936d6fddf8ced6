package e2e

import (
	"os"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/e2e/sandbox"
	"plumbline.dev/plumbline/e2e/sandbox/operator"
)

func bePendingFor(reasons ...string) OmegaMatcher {
	return And(HaveField("Phase", v1alpha1.PhasePending), HaveField("Reason", BeElementOf(reasons)))
}

func beSkippedFor(reason string) OmegaMatcher {
	return And(HaveField("Result", v1alpha1.ResultSkipped), HaveField("Reason", reason))
}

func dailyIn(wait time.Duration) v1alpha1.Schedule {
	return v1alpha1.Schedule{Cron: managerNow().UTC().Add(wait).Format("4 15 * * *")}
}

var _ = Describe("A Stack that cannot be checked", func() {
	It("is left alone while it is not Ready, and skipped after an hour", needsSandbox, func() {
		ns := newNamespace()
		stack := ns.Stack("app").Program(emptyProgram).Deploy()
		policy := ns.Policy("twice-a-day").With(func(spec *v1alpha1.DriftPolicySpec) {
			spec.Schedules = []v1alpha1.Schedule{dailyIn(30 * time.Minute), dailyIn(40 * time.Minute)}
		}).Create()
		stack.FirstCheck().WaitEnded()
		gate := stack.HoldPulumi("refresh")
		stack.Edit(func(stack *operator.Stack) { stack.Spec.ProgramRef.Name = "missing" })
		Eventually(stack.Get).Should(HaveField("Status.Conditions", ContainElement(HaveField("Type", "Stalled"))))

		check := stack.SlotCheck(policy.NextSlot())
		Eventually(check.Status).Should(bePendingFor(v1alpha1.ReasonStackNotReady))
		policy.NextSlot()
		Expect(stack.Checks()).To(HaveLen(2), "the second slot did not join the check that was waiting")
		advanceClock(48 * time.Minute)
		Consistently(check.Status, time.Second).Should(bePendingFor(v1alpha1.ReasonStackNotReady))
		advanceClock(3 * time.Minute)

		Expect(check.WaitEnded().Status).To(beSkippedFor(v1alpha1.ReasonStackNotReady))
		Eventually(stack.Condition).Should(beCondition(metav1.ConditionUnknown, v1alpha1.ReasonSkipped))
		Expect(gate.Runs()).To(BeZero())
	})

	It("says that it has missed two slots, and tells its receiver once", needsSandbox, func() {
		told := newReceiver()
		ns := newNamespace()
		stack := ns.Stack("app").Program(emptyProgram).Deploy()
		policy := ns.Policy("daily").With(notifying).With(func(spec *v1alpha1.DriftPolicySpec) {
			spec.Schedules = []v1alpha1.Schedule{dailyIn(30 * time.Minute)}
		}).Create()
		stack.FirstCheck().WaitEnded()
		stack.Edit(func(stack *operator.Stack) { stack.Spec.ProgramRef.Name = "missing" })
		Eventually(stack.Get).Should(HaveField("Status.Conditions", ContainElement(HaveField("Type", "Stalled"))))
		miss := func() {
			check := stack.SlotCheck(policy.NextSlot())
			Eventually(check.Status).Should(bePendingFor(v1alpha1.ReasonStackNotReady))
			advanceClock(61 * time.Minute)
			check.WaitEnded()
		}

		miss()
		Expect(stack.Drift().Status.Missed).To(BeEmpty())
		miss()
		Expect(stack.Drift().Status.Missed).To(And(ContainSubstring("last read in full"), ContainSubstring("not ready")))
		Expect(ns.Plumbline("status").Stdout).To(ContainSubstring("missed two slots"))
		miss()

		Eventually(told).Should(ConsistOf(HaveField("Event", v1alpha1.NotifyFailed)))
	})

	It("fails at once when its Workspace has stalled", needsSandbox, func() {
		ns := newNamespace()
		stack := ns.Stack("app").Program(emptyProgram).Deploy()
		Expect(os.RemoveAll(stack.BackendDir())).To(Succeed())
		Expect(os.WriteFile(stack.BackendDir(), nil, 0o600)).To(Succeed())
		stack.RollPod()

		Expect(stack.Check().Status).To(And(
			HaveField("Result", v1alpha1.ResultFailed), HaveField("Reason", v1alpha1.ReasonWorkspaceFailed),
			HaveField("Message", ContainSubstring("kubectl describe workspace app")),
		))
	})
})

var _ = Describe("A running check", Ordered, needsSandbox, func() {
	var (
		ns    *testNamespace
		stack *testStack
		gate  pulumiGate
		check testCheck
	)

	BeforeAll(func() {
		ns = newNamespace()
		stack = ns.Stack("app").Program(emptyProgram).Deploy()
	})

	BeforeEach(func() {
		gate = stack.HoldPulumi("refresh")
		check = stack.StartCheck(v1alpha1.ActionDetect)
		gate.WaitReached()
	})

	It("yields to a deployment, and runs again after it", func() {
		resume := ns.Pause(operator.Updates)
		stack.RequestReconcile()

		Eventually(check.Status).Should(bePendingFor(v1alpha1.ReasonStackNotReady, v1alpha1.ReasonUpdateInProgress))
		Eventually(stack.Container().PIDs).Should(BeEmpty(), "the run was not stopped")
		gate.Release()
		resume()

		Expect(check.WaitEnded().Status.Result).To(Equal(v1alpha1.ResultInSync))
		Expect(gate.Runs()).To(Equal(2))
	})

	It("yields when the pod rolls, and waits for the new one to be initialized", func() {
		resume := ns.Pause(operator.Workspaces)
		stack.RollPod()

		Eventually(check.Status).Should(bePendingFor(v1alpha1.ReasonWorkspaceNotReady))
		resume()

		Expect(check.WaitEnded().Status.Result).To(Equal(v1alpha1.ResultInSync))
	})

	It("fails, and does not run again, when its container runs out of memory", func() {
		stack.CrashPod("OOMKilled")
		gate.Release()

		Expect(check.WaitEnded().Status).To(And(HaveField("Result", v1alpha1.ResultFailed), HaveField("Reason", v1alpha1.ReasonOutOfMemory)))
		Expect(gate.Runs()).To(Equal(1))
	})

	It("runs again when the API server restarts under it", func() {
		Expect(box.ControlPlane.RestartAPIServer(ctx)).To(Succeed())
		gate.Release()

		Expect(check.WaitEnded().Status.Result).To(Equal(v1alpha1.ResultInSync))
		Expect(gate.Runs()).To(Equal(2))
	})

	It("stops when it is deleted, and leaves no process", func() {
		Expect(kube.Delete(ctx, check.Get())).To(Succeed())
		Eventually(stack.Container().PIDs).Should(BeEmpty())
	})
})

var _ = Describe("A cluster without PKO", needsSandbox, func() {
	It("has a manager that starts, says so, and carries on when the CRDs come", func() {
		useSandbox(startSandbox(sandbox.Options{Install: sandbox.Kustomize("config/default"), WithoutPKO: true}))
		ns := newNamespace()
		policy := ns.Policy("early").Create()
		Expect(policy.Condition(v1alpha1.ConditionReady)).To(beCondition(metav1.ConditionFalse, v1alpha1.ReasonPKONotFound))

		Expect(box.StartPKO(ctx)).To(Succeed())
		stack := ns.Stack("app").Program(emptyProgram).Deploy()

		Eventually(stack.Condition).Should(beClean)
		Eventually(policy.Condition).WithArguments(v1alpha1.ConditionReady).Should(HaveField("Status", metav1.ConditionTrue))
		Expect(box.Manager.Crash()).To(Succeed())
	})
})
