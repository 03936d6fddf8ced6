package tools

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"plumbline.dev/plumbline/e2e/sandbox/hostenv"
)

// Stand-ins for curl: one serves a release archive of Helm, and one has no network.
const (
	curlOnline = `while [ "$1" != --output ]; do shift; done
case $3 in *.sha256sum) sha256sum "${2%/*}/archive" > "$2"; exit; esac
mkdir -p "$2.d/platform" && head -c 200000 /dev/zero > "$2.d/platform/helm" && tar -czf "$2" -C "$2.d" platform`
	curlOffline = `echo "curl: (6) Could not resolve host" >&2; exit 6`
)

// machine is a bare checkout, an empty cache, and a PATH of only the standard utilities and what is installed in bin.
type machine struct {
	*WithT
	checkout           Checkout
	cache, bin, system string
}

func newMachine(t *testing.T) machine {
	m := machine{NewWithT(t), Checkout(t.TempDir()), t.TempDir(), t.TempDir(), t.TempDir()}
	m.Expect(hostenv.LinkPrograms(m.system)).To(Succeed())
	ours, err := Find()
	m.Expect(err).NotTo(HaveOccurred())
	script, err := os.ReadFile(ours.Path("hack", "tools.sh"))
	m.Expect(err).NotTo(HaveOccurred())
	m.Expect(os.Mkdir(m.checkout.Path("hack"), 0o700)).To(Succeed())
	m.Expect(os.WriteFile(m.checkout.Path("hack", "tools.sh"), script, 0o600)).To(Succeed())
	m.install("curl", curlOffline)
	return m
}

func (m machine) install(name, script string) {
	m.Expect(os.WriteFile(filepath.Join(m.bin, name), []byte("#!/bin/sh\n"+script), 0o700)).To(Succeed())
}

// get returns where the tool's link leads, or else what the script said.
func (m machine) get(tool, sources string) string {
	cmd := exec.Command("bash", m.checkout.Path("hack", "tools.sh"), tool)
	cmd.Env = []string{"PATH=" + m.bin + ":" + m.system, "TOOLS_CACHE=" + m.cache, "TOOLS_FROM=" + sources}
	if output, err := cmd.CombinedOutput(); err != nil {
		return string(output)
	}
	link, err := m.checkout.Tool(tool)
	m.Expect(err).NotTo(HaveOccurred())
	target, err := os.Readlink(link)
	m.Expect(err).NotTo(HaveOccurred())
	return target
}

func TestADownloadIsKeptForLater(t *testing.T) {
	m := newMachine(t)
	m.install("curl", curlOnline)
	downloaded := m.get("helm", "download")
	m.Expect(downloaded).To(And(HavePrefix(m.cache), BeARegularFile()))

	m.install("curl", curlOffline)
	m.Expect(os.RemoveAll(m.checkout.Dir())).To(Succeed())
	m.Expect(m.get("helm", "download")).To(Equal(downloaded))
}

func TestOnlyASuitableProgramIsTakenFromPath(t *testing.T) {
	for version, suitable := range map[string]bool{"v3.228.9": false, "v3.30.0": false, "v3.229.0": true, "v3.1000.0": true, "dev": false} {
		m := newMachine(t)
		m.install("pulumi", "echo "+version)
		want := ContainSubstring("pulumi is missing")
		if suitable {
			want = Equal(filepath.Join(m.bin, "pulumi"))
		}
		m.Expect(m.get("pulumi", "path")).To(want, version)
	}
}

func TestAPluginIsTakenFromPathOnlyBesideASuitablePulumi(t *testing.T) {
	m := newMachine(t)
	m.install("pulumi-language-yaml", "")
	m.Expect(m.get("pulumi-language-yaml", "path")).To(ContainSubstring("is missing"))
	m.install("pulumi", "echo v3.100.0")
	m.Expect(m.get("pulumi-language-yaml", "path")).To(ContainSubstring("is missing"))
	m.install("pulumi", "echo v3.229.0")
	m.Expect(m.get("pulumi-language-yaml", "path")).To(Equal(filepath.Join(m.bin, "pulumi-language-yaml")))
}

func TestAMissingToolComesWithItsRemedies(t *testing.T) {
	m := newMachine(t)
	m.install("micromamba", "exit 1")
	m.Expect(m.get("helm", "download conda")).To(And(
		ContainSubstring("helm is missing"), ContainSubstring("on PATH"), ContainSubstring("reachable"), ContainSubstring("conda-forge")))
	m.Expect(filepath.Glob(filepath.Join(m.cache, "*", "*"))).To(BeEmpty(), "half a download is left in the cache")
	m.Expect(m.checkout.Tool("helm")).Error().To(MatchError(ContainSubstring("make tools")))
}

func TestADownloadWithAnotherChecksumIsRefused(t *testing.T) {
	m := newMachine(t)
	m.install("curl", strings.Replace(curlOnline, `"${2%/*}/archive"`, "/dev/null", 1))
	m.Expect(m.get("helm", "download")).To(And(ContainSubstring("helm is missing"), ContainSubstring("checksum")))
}
