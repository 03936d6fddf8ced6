package plugin

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// IsInstalledAs reports whether program is the copy that Kubebuilder runs. It goes by the path: Kubebuilder
// passes no arguments, and waiting for a request on stdin would hang a script that runs plumbline without any.
func IsInstalledAs(program string) bool {
	return filepath.Base(filepath.Dir(program)) == version
}

// Install copies a program to where Kubebuilder looks for the plugin, and returns that path.
func Install(program string) (string, error) {
	root, err := pluginsRoot()
	if err != nil {
		return "", err
	}
	target := filepath.Join(root, name, version, name)
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return "", err
	}

	source, err := os.Open(program)
	if err != nil {
		return "", err
	}
	defer source.Close()
	// The temporary file is not beside the target, where a stray file can stop Kubebuilder from finding any plugin.
	partial, err := os.CreateTemp(filepath.Join(root, name), "partial-")
	if err != nil {
		return "", err
	}
	defer os.Remove(partial.Name())
	_, err = io.Copy(partial, source)
	if err := errors.Join(err, partial.Chmod(0o755), partial.Close()); err != nil {
		return "", err
	}
	return target, os.Rename(partial.Name(), target)
}

// pluginsRoot follows Kubebuilder, which honours XDG_CONFIG_HOME on macOS too.
func pluginsRoot() (string, error) {
	if root := os.Getenv("EXTERNAL_PLUGINS_PATH"); root != "" {
		return root, nil
	}
	config := os.Getenv("XDG_CONFIG_HOME")
	var err error
	if config == "" {
		config, err = os.UserConfigDir()
	}
	return filepath.Join(config, "kubebuilder", "plugins"), err
}
