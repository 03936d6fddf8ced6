package pko

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// The Workspaces in testdata are those that PKO 2.9 made for the Stacks beside them.
func TestAWorkspaceIsAsPKOMakesIt(t *testing.T) {
	g := NewWithT(t)
	content, err := os.ReadFile("testdata/workspaces.json")
	g.Expect(err).NotTo(HaveOccurred())
	var pairs []struct {
		Stack     struct{ Spec map[string]any }
		Workspace struct{ Spec map[string]any }
	}
	g.Expect(json.Unmarshal(content, &pairs)).To(Succeed())
	g.Expect(pairs).To(HaveLen(6))

	for _, pair := range pairs {
		whole, err := DecodeWholeSpec(pair.Stack.Spec)
		g.Expect(err).NotTo(HaveOccurred())
		var artifact *Artifact
		if whole.Source() != nil {
			artifact = &Artifact{URL: "http://source.example.test/none.tgz", Digest: "sha256:00"}
		}
		ours, err := whole.WorkspaceSpec(strings.Repeat("a", 40), artifact)
		g.Expect(err).NotTo(HaveOccurred())
		ours.SecurityProfile = "restricted" // the CRD's default

		got, _ := json.Marshal(ours)
		want, _ := json.Marshal(pair.Workspace.Spec)
		g.Expect(got).To(MatchJSON(want))
	}
}

func TestAFieldThatWeDoNotKnowIsNamed(t *testing.T) {
	g := NewWithT(t)
	_, err := DecodeWholeSpec(map[string]any{"stack": "dev", "sidecars": 1})
	g.Expect(err).To(MatchError(ContainSubstring("sidecars")))
	whole, err := DecodeWholeSpec(map[string]any{"workspaceTemplate": map[string]any{"spec": map[string]any{"runtime": "x"}}})
	g.Expect(err).NotTo(HaveOccurred())
	_, err = whole.WorkspaceSpec("", nil)
	g.Expect(err).To(MatchError(ContainSubstring("runtime")))
}
