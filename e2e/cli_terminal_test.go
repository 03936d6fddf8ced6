package e2e

import (
	"io"
	"os"

	"github.com/creack/pty"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
)

// onTerminal is the CLI on a pseudo-terminal, as a person would run it.
type onTerminal struct {
	screen *gbytes.Buffer
	keys   *os.File
	// ended is closed once code is set and the screen is complete.
	ended chan struct{}
	code  int
}

func (ns *testNamespace) Terminal(env []string, args ...string) *onTerminal {
	GinkgoHelper()
	cmd := ns.Command("plumbline", args...)
	cmd.Env = append(append(cmd.Env, "TERM=xterm", "NO_COLOR="), env...)
	keys, err := pty.Start(cmd)
	Expect(err).NotTo(HaveOccurred())
	t := &onTerminal{screen: gbytes.NewBuffer(), keys: keys, ended: make(chan struct{})}
	go func() {
		defer close(t.ended)
		_, _ = io.Copy(t.screen, keys) // it ends with an error when the program does
		_ = cmd.Wait()
		t.code = cmd.ProcessState.ExitCode()
	}()
	DeferCleanup(func() {
		_ = cmd.Process.Kill()
		<-t.ended
		Expect(keys.Close()).To(Succeed())
	})
	return t
}

// Await waits for output that follows what was awaited before, and fails at once if the program ends without it.
func (t *onTerminal) Await(pattern string) *onTerminal {
	GinkgoHelper()
	Eventually(func() *gbytes.Buffer {
		select {
		case <-t.ended:
			Expect(t.screen.Close()).To(Succeed())
		default:
		}
		return t.screen
	}).Should(gbytes.Say(pattern))
	return t
}

func (t *onTerminal) Type(keys string) *onTerminal {
	GinkgoHelper()
	Expect(t.keys.WriteString(keys)).To(Equal(len(keys)))
	return t
}

// ExitWith waits for the end, and returns all that was shown.
func (t *onTerminal) ExitWith(code int) string {
	GinkgoHelper()
	Eventually(t.ended).Should(BeClosed())
	Expect(t.code).To(Equal(code), "%s", t.screen.Contents())
	return string(t.screen.Contents())
}
