package e2e

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/e2e/sandbox"
)

const managerUser = "system:serviceaccount:" + sandbox.Namespace + ":plumbline-manager"

// may asks kubectl auth can-i.
func may(user *testNamespace, right ...string) bool {
	GinkgoHelper()
	result := user.Run("", "kubectl", append([]string{"auth", "can-i"}, right...)...)
	Expect(result.Stdout).To(Or(HavePrefix("yes"), HavePrefix("no")), result.Stderr)
	return result.Code == 0
}

var _ = Describe("The rights that are shipped", Ordered, needsSandbox, func() {
	var ns *testNamespace
	BeforeAll(func() { ns = newNamespace() })

	It("confine the manager's exec to the container pulumi of workspace pods", func() {
		for name, containers := range map[string][]string{
			"app-workspace-0": {"pulumi", "sidecar"}, "app-workspace-01": {"pulumi"}, "database": {"pulumi"}, "lone-workspace-0": {"shell"},
		} {
			pod := &corev1.Pod{ObjectMeta: ns.Meta(name), Spec: corev1.PodSpec{ServiceAccountName: workspaceAccount}}
			for _, container := range containers {
				pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: container, Image: "any"})
			}
			Expect(kube.Create(ctx, pod)).To(Succeed())
		}
		ns.Kubectl("wait", "--for=condition=Ready", "pods", "--all")

		manager := ns.As(managerUser)
		for _, webSockets := range []string{"true", "false"} {
			exec := func(user *testNamespace, pod, container string) string {
				cmd := user.Command("kubectl", "exec", pod, "--container", container, "--", "echo", "inside")
				cmd.Env = append(cmd.Env, "KUBECTL_REMOTE_COMMAND_WEBSOCKETS="+webSockets)
				output, _ := cmd.CombinedOutput()
				return strings.TrimSpace(string(output))
			}
			Expect(exec(manager, "app-workspace-0", "pulumi")).To(Equal("inside"))
			Expect(exec(manager, "app-workspace-0", "sidecar")).To(HaveSuffix("only into the container named pulumi"))
			Expect(exec(manager, "app-workspace-01", "pulumi")).To(HaveSuffix("only into pods named *-workspace-0"))
			Expect(exec(manager, "database", "pulumi")).To(HaveSuffix("only into pods named *-workspace-0"))
			Expect(exec(ns, "database", "pulumi")).To(Equal("inside"), "others are not confined")
		}

		By("naming no container, which would mean the only one")
		unnamed := manager.Run("", "kubectl", "get", "--raw", "/api/v1/namespaces/"+ns.Name+"/pods/lone-workspace-0/exec?command=true&stdout=true")
		Expect(unnamed.Stderr).To(ContainSubstring("only into the container named pulumi"))
	})

	It("give the manager no Secret outside its namespace, and no other way into a pod", func() {
		manager := ns.As(managerUser)
		Expect(may(manager, "get", "secrets", "--namespace", sandbox.Namespace)).To(BeTrue())
		for _, right := range []string{
			"get secrets", "list secrets", "watch secrets --all-namespaces", "create secrets --namespace " + sandbox.Namespace,
			"create pods", "patch pods", "create pods --subresource=attach", "create pods --subresource=portforward",
			"patch pods --subresource=ephemeralcontainers", "update validatingwebhookconfigurations/another", "delete validatingadmissionpolicybindings",
		} {
			Expect(may(manager, strings.Fields(right)...)).To(BeFalse(), right)
		}
	})

	It("let viewers look, editors check and remediators fix", func() {
		for role, want := range map[string][]bool{"viewer": {false, false}, "editor": {true, false}, "remediator": {true, true}} {
			ns.Kubectl("create", "rolebinding", role, "--clusterrole=plumbline-"+role, "--user="+role)
			user := ns.As(role)
			Eventually(user.Client.List).WithArguments(ctx, &v1alpha1.DriftCheckList{}, client.InNamespace(ns.Name)).Should(Succeed())

			var allowed []bool
			for _, action := range []v1alpha1.Action{v1alpha1.ActionDetect, v1alpha1.ActionRemediate} {
				check := &v1alpha1.DriftCheck{ObjectMeta: ns.Meta("now")}
				check.Spec = v1alpha1.DriftCheckSpec{StackRef: v1alpha1.StackReference{Name: "network"}, Action: action}
				allowed = append(allowed, user.Client.Create(ctx, check, client.DryRunAll) == nil)
			}
			Expect(allowed).To(Equal(want), role)
			Expect(may(user, "patch", "stacks.pulumi.com")).To(BeFalse(), role)
			Expect(may(user, "update", "driftchecks", "--subresource=status")).To(BeFalse(), role)
			for _, verb := range []string{"get", "list", "watch"} {
				Expect(may(user, verb, "stackdrifts")).To(BeTrue(), "%s: %s", role, verb)
			}
			for _, verb := range []string{"create", "update", "patch", "delete"} {
				Expect(may(user, verb, "stackdrifts")).To(BeFalse(), "%s: %s", role, verb)
				Expect(may(user, verb, "stackdrifts", "--subresource=status")).To(BeFalse(), "%s: %s", role, verb)
			}
		}
	})
})
