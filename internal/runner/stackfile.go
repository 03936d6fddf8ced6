package runner

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/encoding"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
)

var secretsSettings = regexp.MustCompile(`\b(encryptionsalt|encryptedkey)"?:`)

// stackFileCopy keeps Pulumi from editing Pulumi.<stack>.yaml, as even a
// preview does when that file lacks the stack's secrets settings. If it would,
// the result is a copy to use instead, in a folder for the caller to remove.
func stackFileCopy(dir, stack string) (copyPath string, err error) {
	projectPath, err := workspace.DetectProjectPathFrom(dir)
	if err != nil || projectPath == "" {
		return "", fmt.Errorf("there is no Pulumi.yaml in %s or above it", dir)
	}
	project := readProject(projectPath)
	if project == nil || !keepsSecretsInStackFile(project) {
		return "", nil
	}

	original := workspace.ProjectStackPath(projectPath, project, tokens.QName(stack[strings.LastIndexByte(stack, '/')+1:]))
	content, err := os.ReadFile(original)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if secretsSettings.Match(content) {
		return "", nil
	}
	folder, err := os.MkdirTemp("", "plumbline-config-")
	if err != nil {
		return "", err
	}
	copyPath = filepath.Join(folder, filepath.Base(original))
	if len(content) > 0 {
		err = os.WriteFile(copyPath, content, 0o600)
	}
	return copyPath, err
}

func findProject(dir string) *workspace.Project {
	path, _ := workspace.DetectProjectPathFrom(dir) // the run has failed already if there is none
	return readProject(path)
}

// readProject reads where a project keeps its state and its stack files. The SDK's
// loader would also validate and copy a YAML program, at more cost than the rest of a run.
// It gives nil for a broken project, so that the CLI reports the error.
func readProject(path string) *workspace.Project {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	var settings struct {
		Backend        *workspace.ProjectBackend `json:"backend"        yaml:"backend"`
		StackConfigDir string                    `json:"stackConfigDir" yaml:"stackConfigDir"`
		Options        *workspace.ProjectOptions `json:"options" yaml:"options"`
		// Config is the old name of StackConfigDir, if it is text.
		Config any `json:"config" yaml:"config"`
	}
	format, _ := encoding.Detect(path)
	if err := format.Unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), &settings); err != nil {
		return nil
	}
	oldDir, _ := settings.Config.(string)
	return &workspace.Project{Backend: settings.Backend, Options: settings.Options, StackConfigDir: cmp.Or(settings.StackConfigDir, oldDir)}
}

// keepsSecretsInStackFile is false on Pulumi Cloud, which may hold the configuration. A file would then hide that.
func keepsSecretsInStackFile(project *workspace.Project) bool {
	backend := os.Getenv("PULUMI_BACKEND_URL")
	if backend == "" && project.Backend != nil {
		backend = project.Backend.URL
	}
	if backend == "" {
		credentials, _ := workspace.GetStoredCredentials() // without any, Pulumi uses its cloud
		backend = credentials.Current
	}
	return backend != "" && !isService(backend)
}
