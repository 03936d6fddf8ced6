package runner

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
)

func TestReadProjectAgreesWithPulumi(t *testing.T) {
	const head = "name: app\nruntime: yaml\n"
	for name, c := range map[string]struct{ file, content, dir string }{
		"plain":             {"Pulumi.yaml", head, ""},
		"a folder":          {"Pulumi.yml", head + "stackConfigDir: stacks\nbackend: {url: 's3://state'}\n", "stacks"},
		"the old name":      {"Pulumi.yaml", head + "config: stacks\n", "stacks"},
		"a config block":    {"Pulumi.yaml", head + "config: {size: {default: small}}\n", ""},
		"a program":         {"Pulumi.yaml", head + "resources: {a: {type: 'x:y:Z', properties: {stackConfigDir: no}}}\n", ""},
		"a BOM and CRLF":    {"Pulumi.yaml", "\ufeffname: app\r\nruntime: yaml\r\nstackConfigDir: stacks\r\n", "stacks"},
		"JSON, after a BOM": {"Pulumi.json", "\ufeff{\n\t\"name\": \"app\", \"runtime\": \"go\", \"stackConfigDir\": \"stacks\", \"backend\": {\"url\": \"file://.\"}}", "stacks"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), c.file)
			if err := os.WriteFile(path, []byte(c.content), 0o600); err != nil {
				t.Fatal(err)
			}
			want, err := workspace.LoadProject(path)
			if err != nil {
				t.Fatal(err)
			}
			got := readProject(path)
			if got == nil {
				t.Fatal("the project was not read")
			}
			if got.StackConfigDir != c.dir || want.StackConfigDir != c.dir || !reflect.DeepEqual(got.Backend, want.Backend) {
				t.Errorf("got %q and %v, Pulumi reads %q and %v, want the folder %q", got.StackConfigDir, got.Backend, want.StackConfigDir, want.Backend, c.dir)
			}
		})
	}
}
