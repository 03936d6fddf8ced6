//go:build linux

package findings

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/e2e/testprovider/cloud"
	"plumbline.dev/plumbline/internal/drift"
	"plumbline.dev/plumbline/internal/report"
)

func (p *project) expectFailed(a drift.Assessment, reason, message string) {
	p.t.Helper()
	p.Expect(a).To(And(HaveField("Result", v1alpha1.ResultFailed), HaveField("Reason", reason), HaveField("Message", ContainSubstring(message))))
}

func TestOneForbidden(t *testing.T) {
	p := newProject(t)
	p.misbehave("db", cloud.Behaviour{ReadError: "AccessDenied: not authorized to describe db"})
	unread := ConsistOf(And(HaveField("URN", urn("db")), HaveField("Reason", v1alpha1.ReasonForbidden)))

	a := p.check()
	p.Expect(a.Result).To(Equal(v1alpha1.ResultIncomplete))
	p.Expect(a.Incomplete).To(unread)
	p.Expect(a.Message).To(And(HavePrefix("Could not read db. Access was denied"), HaveSuffix("not authorized to describe db")))

	p.set("web", "size", `"huge"`)
	a = p.check()
	p.Expect(a.Result).To(Equal(v1alpha1.ResultDrifted))
	p.Expect(lines(a.Findings)).To(ConsistOf("web size Changed Medium: small -> huge"))
	p.Expect(a.Incomplete).To(unread)
}

func TestNothingCanBeRead(t *testing.T) {
	for reason, message := range map[string]string{
		v1alpha1.ReasonUnreachable: "dial tcp: lookup api.example.com: no such host",
		v1alpha1.ReasonCredentials: "ExpiredToken: The security token included in the request is expired",
	} {
		t.Run(reason, func(t *testing.T) {
			p := newProject(t)
			p.misbehave(cloud.Everything, cloud.Behaviour{ReadError: message})
			a := p.check()
			p.expectFailed(a, reason, message)
			p.Expect(a.Incomplete).To(HaveLen(3))
		})
	}
}

func TestThrottling(t *testing.T) {
	p := newProject(t)
	p.multiply(15, "small")
	p.misbehave(cloud.Everything, cloud.Behaviour{MaxReads: 10})
	a := p.check()
	p.Expect(a.Result).To(Equal(v1alpha1.ResultIncomplete))
	p.Expect(a.Message).To(ContainSubstring("throttled the check: lower the policy's parallel"))
	p.Expect(a.Incomplete).To(HaveEach(HaveField("Reason", v1alpha1.ReasonThrottled)))

	p.spec.Parallel = new(int32(10))
	p.expectFindings(p.check())
}

func TestHangEndsAtTheTimeout(t *testing.T) {
	p := newProject(t)
	p.misbehave("db", cloud.Behaviour{ReadHangs: true})
	p.spec.Timeout = "20s"
	a := p.check()
	p.expectFailed(a, v1alpha1.ReasonTimedOut, "still waiting for db: the folder does not answer")
	p.Expect(p.cloud.Lines(cloud.Processes)).To(HaveLen(2), "the provider and its child")
	p.Expect(p.cloud.Running()).To(BeEmpty())

	p.misbehave("db", cloud.Behaviour{})
	p.spec.Timeout = ""
	p.expectFindings(p.check())
}

func TestClosedInputStopsTheRun(t *testing.T) {
	p := newProject(t)
	p.misbehave("db", cloud.Behaviour{ReadHangs: true})
	first := p.start(p.request(report.ModeRefresh))
	p.waitUntilHeld()
	p.misbehave("db", cloud.Behaviour{})

	// The second has to wait for the lock until the first has ended.
	p.Expect(first.stdin.Close()).To(Succeed())
	second := p.start(p.request(report.ModeRefresh))
	p.Expect(first.wait()).To(And(HaveField("Finished", false), HaveField("Failure.Message", ContainSubstring("stopped"))))
	p.Expect(second.wait().Finished).To(BeTrue())
	p.Expect(p.cloud.Running()).To(BeEmpty())
}

func TestKilledRunnerLeavesNothing(t *testing.T) {
	p := newProject(t)
	p.misbehave("db", cloud.Behaviour{ReadHangs: true})
	run := p.start(p.request(report.ModeRefresh))
	p.waitUntilHeld()
	p.Expect(p.cloud.Running()).To(HaveLen(2))
	p.Expect(run.cmd.Process.Kill()).To(Succeed())
	p.Expect(run.cmd.Wait()).NotTo(Succeed())
	p.Eventually(p.cloud.Running).Should(BeEmpty())
}

func TestOneRunInAPod(t *testing.T) {
	p := newProject(t)
	p.misbehave("db", cloud.Behaviour{ReadBlocks: true})
	first := p.start(p.request(report.ModeRefresh))
	p.waitUntilHeld()
	p.expectFailed(p.check(), v1alpha1.ReasonLocked, "another check")
	p.Expect(p.cloud.Lines(cloud.HeldReads)).To(HaveLen(1))

	p.misbehave("db", cloud.Behaviour{})
	p.Expect(first.wait().Finished).To(BeTrue())
}

func TestPulumiKilled(t *testing.T) {
	p := newProject(t)
	p.misbehave("db", cloud.Behaviour{ReadKillsPulumi: true})
	p.expectFailed(p.check(), v1alpha1.ReasonOutOfMemory, "memory")
	p.Expect(p.cloud.Running()).To(BeEmpty())
}

// The real CLI succeeds, but its events go astray.
func TestNoSummary(t *testing.T) {
	p := newProject(t)
	p.wrapPulumi(`[ "$2" = refresh ] && exec $REAL "$@" --event-log /dev/null; exec $REAL "$@"`)
	p.expectFailed(p.check(), v1alpha1.ReasonPulumiFailed, "without a summary")
}

// A script stands in for an old CLI's version, and for Pulumi Cloud's whoami and permalink.
func TestOldPulumi(t *testing.T) {
	p := newProject(t)
	p.wrapPulumi(`[ "$2" = version ] && exec echo v3.228.0; [ "$2" = refresh ] && exit 9; exec $REAL "$@"`)
	p.expectFailed(p.check(), v1alpha1.ReasonPulumiTooOld, "3.229.0 or later")

	p.wrapPulumi(`case $2 in
version) exec echo v3.200.0;;
whoami) exec echo '{"url": "https://app.example.com/acme"}';;
refresh) echo 'View Live: https://app.example.com/acme/app/dev/previews/1';;
esac; exec $REAL "$@"`)
	p.set("web", "size", `"huge"`)
	a := p.check()
	p.expectFindings(a, "web size Changed Medium: small -> huge")
	p.Expect(a.Permalink).To(Equal("https://app.example.com/acme/app/dev/previews/1"))
}

func TestWrongStackOrPassphrase(t *testing.T) {
	p := newProject(t)
	request := p.request(report.ModeRefresh)
	request.Stack = "prod"
	p.expectFailed(p.assess(drift.Evidence{Refresh: p.run(request)}), v1alpha1.ReasonPulumiFailed, "no stack named 'prod'")

	p.pulumi("stack", "init", "prod")
	p.Expect(p.assess(drift.Evidence{Refresh: p.run(request)})).To(And(HaveField("Result", v1alpha1.ResultSkipped), HaveField("Reason", v1alpha1.ReasonNotDeployed)))

	p.env = append(p.env, "PULUMI_CONFIG_PASSPHRASE=not-the-one")
	p.expectFailed(p.check(), v1alpha1.ReasonCredentials, "passphrase")
}

func TestEnvironmentFile(t *testing.T) {
	p := newProject(t)
	p.env = append(p.env, "PULUMI_CONFIG_PASSPHRASE=not-the-one", "PULUMI_ENV="+p.path(".env"))
	p.write(".env", "# from an init container\r\nexport PULUMI_CONFIG_PASSPHRASE='open-sesame'\r\n")
	p.expectFindings(p.check())

	p.write(".env", "PULUMI_CONFIG_PASSPHRASE=\"open-sesame\n")
	p.expectFailed(p.check(), v1alpha1.ReasonRunnerFailed, "named by PULUMI_ENV")
}

func TestPendingOperations(t *testing.T) {
	p := newProject(t)
	p.interruptUpdateOf("db")
	p.misbehave("db", cloud.Behaviour{ReadError: "the thing is half made"})
	a := p.check()
	p.Expect(a.Incomplete).To(ConsistOf(HaveField("Reason", v1alpha1.ReasonPendingOperations)))
	p.Expect(a.Message).To(ContainSubstring("pending operations"))
}

// interruptUpdateOf kills a real update of the resource half way.
func (p *project) interruptUpdateOf(name string) {
	p.misbehave(name, cloud.Behaviour{UpdateBlocks: true})
	p.setProgram(strings.Replace(baseProgram, "size: large", "size: larger", 1))
	p.killUpAt("update " + name)
}

// killUpAt runs a real update until the provider has got that call.
func (p *project) killUpAt(call string) {
	up := p.command(checkout.Path("bin", "tools", "pulumi"), "up", "--non-interactive", "--stack", "dev", "--yes", "--skip-preview")
	p.Expect(up.Start()).To(Succeed())
	p.Eventually(p.cloud.Lines).WithArguments(cloud.Calls).Should(ContainElement(call))
	p.Expect(up.Process.Kill()).To(Succeed())
	p.Expect(up.Wait()).NotTo(Succeed())
	p.Eventually(p.cloud.Running).Should(BeEmpty())
	p.Expect(os.ReadDir(p.path("state", ".pulumi", "locks"))).NotTo(BeEmpty(), "the killed update leaves its lock, which a check must not need")
}
