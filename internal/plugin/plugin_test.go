package plugin

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kubebuilder/v4/pkg/plugin/external"

	"plumbline.dev/plumbline/internal/manifest"
)

// project is a folder's files.
type project map[string]string

// run scaffolds into the project, and returns the names of the files that it wrote.
func (p project) run(command string, args ...string) ([]string, error) {
	changes, err := scaffold(external.PluginRequest{Command: command, Args: args, Universe: p}, func() checkout {
		return checkout{origin: "https://bot:s3cret@example.com/fleet.git", prefix: "apps/drift/"}
	})
	if err != nil {
		return nil, err
	}
	maps.Copy(p, changes.written)
	return slices.Sorted(maps.Keys(changes.written)), nil
}

func (p project) mustWrite(t *testing.T, want, command string, args ...string) {
	t.Helper()
	if written, err := p.run(command, args...); err != nil || strings.Join(written, " ") != want {
		t.Fatalf("%s %q wrote %q, %v; want %q", command, args, written, err, want)
	}
}

func (p project) mustRefuse(t *testing.T, want string, args ...string) {
	t.Helper()
	if _, err := p.run("edit", args...); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%q: got %v, want %q", args, err, want)
	}
}

func (p project) mustHave(t *testing.T, file string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(p[file], phrase) {
			t.Errorf("%s lacks %q:\n%s", file, phrase, p[file])
		}
	}
}

func TestFolder(t *testing.T) {
	p := project{}
	p.mustWrite(t, "kustomization.yaml namespaces/infra.yaml policies/infra/default.yaml sync/flux.yaml",
		"init", "--namespace=infra", "--domain", "example.com")
	p.mustHave(t, "sync/flux.yaml", "url: https://example.com/fleet.git\n", "path: ./apps/drift/\n")
	p.mustHave(t, "namespaces/infra.yaml", `stacks: "0"`, "prune: disabled", "Prune=false")
	p.mustWrite(t, "sync/argocd.yaml", "edit", "--gitops=ArgoCD", "--git-path=.")
	p.mustHave(t, "sync/argocd.yaml", "path: .\n")

	for file, content := range p {
		p[file] = bom + strings.ReplaceAll(content, "\n", "\r\n")
	}
	p.mustWrite(t, "", "edit", "--gitops=flux")

	p["namespaces/infra.yaml"] += "  labels: {mine: too}\r\n"
	p.mustRefuse(t, "the limit in namespace infra is 0", "--name=fix", "--auto-remediate")
	p.mustRefuse(t, "pass --force to make it 2", "--name=fix", "--auto-remediate", "--"+limitFlag+"=2")
	p.mustWrite(t, "kustomization.yaml namespaces/infra.yaml policies/infra/fix.yaml",
		"edit", "--name=fix", "--auto-remediate", "--"+limitFlag+"=2", "--force")
	p.mustHave(t, "namespaces/infra.yaml", "stacks: \"2\"\r\n", "mine: too")
	p.mustWrite(t, "", "edit", "--name=fix", "--auto-remediate")

	p.mustWrite(t, "kustomization.yaml namespaces/web.yaml policies/web/default.yaml", "edit", "--namespace=web")
	p.mustRefuse(t, "several namespaces (infra, web)")
}

func TestLimitAndSyncLeavePoliciesAlone(t *testing.T) {
	for limitFile, p := range map[string]project{
		"namespaces/default.yaml":         {},
		"config/default/drift_limit.yaml": {"config/default/kustomization.yaml": "namespace: default\n"},
	} {
		if _, err := p.run("init", "--selector=env=prod", "--"+limitFlag+"=1"); err != nil {
			t.Fatal(err)
		}
		p.mustWrite(t, limitFile+" sync/argocd.yaml", "edit", "--gitops=argocd", "--"+limitFlag+"=5", "--force")
	}
}

func TestOperatorKeepsWhatIsSwitchedOff(t *testing.T) {
	p := project{"config/default/kustomization.yml": "namespace: shop\nresources:\n- ../manager\n#- ../drift\n"}
	p.mustWrite(t, "config/drift/driftpolicy_default.yaml config/drift/kustomization.yaml", "init")
	p.mustWrite(t, "config/default/kustomization.yml", "edit", "--force")
}

func TestFlagsAreChecked(t *testing.T) {
	for arg, want := range map[string]string{
		"--name=../../escape":            "--name: Invalid value",
		"--name=":                        "--name: Required",
		"--namespace=../escape":          "--namespace: ",
		"--selector=env in prod":         "--selector: ",
		"--selector=size>3":              "cannot compare numbers",
		"--schedule=@daily\nkind: Other": "--schedule: Invalid value",
		"--remediate-schedule=0 3":       "--remediate-schedule: Invalid value: \"0 3\": 5 fields expected",
		"--time-zone=europe/berlin":      "did you mean Europe/Berlin?",
		"--require-approval=Never":       "--require-approval: Unsupported value",
		"--remediation-min-severity=1":   "--remediation-min-severity: Unsupported value",
		"--" + limitFlag + "=-1":         "neither a whole number nor unlimited",
		"--gitops=jenkins":               "not flux, argocd or none",
		"false":                          "--auto-remediate=false",
	} {
		project{}.mustRefuse(t, want, arg)
	}
}

func TestSelectorKeepsItsMeaning(t *testing.T) {
	values := []string{"", "true", "007", "no", "prod"}
	for _, text := range []string{
		"", "a=true", "a=007,b==no", "a!=prod", "a=", "a=true,a=no", "a in (no,prod),!b", "a,b notin (007)",
	} {
		p := project{}
		p.mustWrite(t, "kustomization.yaml namespaces/123.yaml policies/123/on.yaml",
			"edit", "--name=on", "--namespace=123", "--selector", text)
		policy, err := manifest.ReadPolicy(manifest.Stdin, strings.NewReader(p["policies/123/on.yaml"]))
		if err != nil {
			t.Fatal(err)
		}
		got, gotErr := metav1.LabelSelectorAsSelector(policy.Spec.StackSelector)
		want, wantErr := labels.Parse(text)
		if gotErr != nil || wantErr != nil {
			t.Fatal(gotErr, wantErr)
		}
		for _, a := range values {
			for _, set := range []labels.Set{{}, {"a": a}, {"a": a, "b": "no"}, {"a": a, "b": "007"}} {
				if got.Matches(set) != want.Matches(set) {
					t.Errorf("%q became %q, which differs on %v", text, got, set)
				}
			}
		}
	}
}

func TestWithEntry(t *testing.T) {
	for before, want := range map[string]string{
		"":                                      "resources:\n- new\n",
		"kind: Kustomization":                   "kind: Kustomization\nresources:\n- new\n",
		"resources:\n  - a # why\n#- b\nx: 1\n": "resources:\n  - a # why\n  - new\n#- b\nx: 1\n",
		"resources:\r\n- a\r\n":                 "resources:\r\n- a\r\n- new\r\n",
		"resources:\nx: 1\n":                    "resources:\n- new\nx: 1\n",
		"resources: []\n":                       "resources: [new]\n",
		"resources: [a] # why\n":                "resources: [new, a] # why\n",
		"resources:\n- |\n  a: 1\n  b: 2\n":     "resources:\n- new\n- |\n  a: 1\n  b: 2\n",
		"resources:\n- ./new/":                  "resources:\n- ./new/",
		"resources: null\n":                     "",
		"{kind: Kustomization}\n":               "",
		"resources: [\n":                        "",
	} {
		if got, err := withEntry(before, "resources", "new"); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: %v\n%s", before, err, cmp.Diff(want, got))
		}
	}
}

func TestOtherCommands(t *testing.T) {
	for request, wantError := range map[string]bool{
		`{"command": "create api", "pluginChain": ["plumbline/v1-alpha"]}`:          true,
		`{"command": "create api", "pluginChain": ["go/v4", "plumbline/v1-alpha"]}`: false,
	} {
		var out bytes.Buffer
		var response external.PluginResponse
		if err := Serve(t.Context(), strings.NewReader(request), &out, io.Discard); err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal(out.Bytes(), &response); err != nil || response.Error != wantError ||
			len(response.Universe) > 0 {
			t.Errorf("%s: got %+v, %v", request, response, err)
		}
	}
}

func TestInstallOverItself(t *testing.T) {
	config := t.TempDir()
	t.Setenv("EXTERNAL_PLUGINS_PATH", "")
	t.Setenv("XDG_CONFIG_HOME", config)
	program := filepath.Join(config, "program")
	if err := os.WriteFile(program, []byte("binary"), 0o600); err != nil {
		t.Fatal(err)
	}
	want := filepath.Join(config, "kubebuilder/plugins/plumbline/v1-alpha/plumbline")
	for _, source := range []string{program, want} {
		got, err := Install(source)
		if content, _ := os.ReadFile(want); err != nil || got != want || string(content) != "binary" {
			t.Errorf("from %s: got %s with %q, %v", source, got, content, err)
		}
	}
	if !IsInstalledAs(want) || IsInstalledAs(program) || IsInstalledAs("plumbline") {
		t.Error("only the installed copy is the plugin")
	}
}
