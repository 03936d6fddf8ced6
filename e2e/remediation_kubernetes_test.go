package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"plumbline.dev/plumbline/api/v1alpha1"
)

const fixableKubernetesProgram = networkProgram + `
  reader:
    type: kubernetes:rbac.authorization.k8s.io/v1:Role
    properties:
      metadata: {namespace: $NAMESPACE, name: reader}
      rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
  autonamed:
    type: kubernetes:core/v1:ConfigMap
    properties:
      metadata: {namespace: $NAMESPACE, labels: {named: automatically}}
      data: {mode: strict}
`

var _ = Describe("Remediation of Kubernetes resources by Pulumi alone", Ordered, func() {
	var (
		stack  *testStack
		policy *testPolicy
	)
	BeforeAll(func() {
		stack = newNamespace().Stack("network").Program(fixableKubernetesProgram).Deploy()
		policy = stack.govern(func(spec *v1alpha1.DriftPolicySpec) { spec.Remediation.Patches = v1alpha1.PatchesNever })
	})
	mode := func(selector ...string) string {
		return stack.ns.Kubectl(append([]string{"get", "configmap", "--output=jsonpath={..data.mode}"}, selector...)...)
	}
	setMode := func(name, value string) {
		stack.ns.Kubectl("patch", "configmap", name, "--patch", `{"data":{"mode":"`+value+`"}}`)
	}

	It("restores an opened CIDR, verifies it, and says so", func() {
		deployment := stack.Get().Status.LastUpdate.Name
		stack.SetCIDR(openCIDR)
		check := stack.SlotCheck(policy.NextSlot()).WaitEnded()

		Expect(check.Status.Remediation).To(And(haveOutcome(v1alpha1.OutcomeHealed), HaveField("Attempt", int32(1)), HaveField("Unverified", BeEmpty())))
		Expect(check.Status.Result).To(Equal(v1alpha1.ResultDrifted), "a fix does not change what detection saw")
		Expect(stack.CIDR()).To(Equal(declaredCIDR))
		Expect(stack.ourUpdates()).To(ConsistOf(HaveField("Spec.Target", ConsistOf(HaveSuffix("::web")))))
		Eventually(stack.Condition).Should(beClean)
		Eventually(stack.Events).WithArguments(v1alpha1.EventDriftHealed).Should(HaveLen(1))
		Eventually(stack.ns.CheckNamed(check.Name).Get).Should(HaveField("Finalizers", BeEmpty()))
		Expect(stack.Get().Status.LastUpdate.Name).To(Equal(deployment), "an update in place needs no deployment")
	})

	It("holds a replacement until that very plan is approved, and asks again if the drift changes", func() {
		setMode(stack.Name, "lax")
		check := stack.SlotCheck(policy.NextSlot())
		first := check.held()
		Expect(first).To(haveHolds("Replaces settings"))
		Expect(first.Plan).To(ConsistOf(HaveField("Changes", ConsistOf(v1alpha1.PlanChange{Path: "data.mode", Change: v1alpha1.ChangeChanged, From: "lax", To: "strict"}))))
		Eventually(stack.Events).WithArguments(v1alpha1.EventRemediationHeld).Should(HaveLen(1))

		setMode(stack.Name, "off")
		Expect(check.Approve()).To(Succeed())
		Eventually(check.Status).Should(HaveField("Remediation.PlanDigest", Not(Equal(first.PlanDigest))))
		Expect(check.held().Updates).To(BeEmpty())
		Expect(mode(stack.Name)).To(Equal("off"))

		Expect(check.Approve()).To(Succeed())
		Expect(check.ended()).To(And(haveOutcome(v1alpha1.OutcomeHealed), HaveField("Updates", HaveLen(1)), HaveField("ApprovedBy", Not(BeEmpty()))))
		Expect(mode(stack.Name)).To(Equal("strict"))
		stack.WaitReady()
	})

	It("re-creates a resource that Pulumi names afresh in every preview", func() {
		stack.ns.Kubectl("delete", "configmap", "--selector=named=automatically")
		Expect(stack.startFix().ended()).To(haveOutcome(v1alpha1.OutcomeHealed))
		Expect(mode("--selector=named=automatically")).To(Equal("strict"))
		stack.WaitReady()
	})

	It("leaves a verb added to a Role, which up would not undo, and keeps reporting it", func() {
		state := stack.State()
		stack.ns.Kubectl("patch", "role", "reader", "--type=json", "--patch", `[{"op":"add","path":"/rules/0/verbs/-","value":"delete"}]`)
		Expect(stack.fixAtSlot(policy)).To(And(haveOutcome(v1alpha1.OutcomeNotFixable), haveHolds("NotFixable reader"), HaveField("Updates", BeEmpty())))
		Expect(stack.State()).To(Equal(state))
		Expect(stack.Check().Status.Findings).To(ConsistOf(HaveField("Path", "rules[0].verbs[1]")))
		Eventually(stack.Condition).Should(beDrifted)
	}, needsSandbox)

	It("adopts that verb, since the program would leave it", func() {
		Expect(stack.StartCheck(v1alpha1.ActionAdopt).ended()).To(haveOutcome(v1alpha1.OutcomeAdopted))
		Expect(stack.ns.Kubectl("get", "role", "reader", "--output=jsonpath={.rules[0].verbs}")).To(ContainSubstring("delete"))
		Eventually(stack.Condition).Should(beClean)
	}, needsSandbox)

	It("asks before it removes a label that kubectl added, which Pulumi's preview does not show", func() {
		labels := func() string {
			return stack.ns.Kubectl("get", "networkpolicy", stack.Name, "--output=jsonpath={.metadata.labels}")
		}
		stack.ns.Kubectl("label", "networkpolicy", stack.Name, "owner=me")
		stack.SetCIDR(openCIDR)
		check := stack.startFix()
		Expect(check.held()).To(And(haveHolds("OverwritesIgnored web"), HaveField("Message", ContainSubstring("metadata.labels.owner"))))
		Expect(labels()).To(ContainSubstring("owner"))

		Expect(check.Approve()).To(Succeed())
		Expect(check.ended()).To(haveOutcome(v1alpha1.OutcomeHealed))
		Expect(labels()).NotTo(ContainSubstring("owner"), "the plan said that it would go")
	})

	It("holds rather than overwrite an ignored field", func() {
		policy.Edit(func(spec *v1alpha1.DriftPolicySpec) {
			spec.Ignore = []v1alpha1.PathRule{{Paths: []string{"metadata.labels.team"}}}
		})
		stack.ns.Kubectl("label", "--overwrite", "networkpolicy", stack.Name, "team=other")
		stack.SetCIDR(openCIDR)
		Expect(stack.SlotCheck(policy.NextSlot()).held()).To(And(haveHolds("OverwritesIgnored web"), HaveField("Updates", BeEmpty())))
		Expect(stack.CIDR()).To(Equal(openCIDR))
	})
})
