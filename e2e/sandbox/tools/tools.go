// Package tools finds the checkout and the programs that make tools leaves in it.
package tools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// Checkout is the absolute path of a checkout of this project.
type Checkout string

// Find returns the checkout that holds the working directory.
func Find() (Checkout, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "hack", "tools.sh")); err == nil {
			return Checkout(dir), nil
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", errors.New("the sandbox must be run from inside a checkout of Plumbline")
		}
		dir = parent
	}
}

// Path returns the absolute path of a file in the checkout.
func (c Checkout) Path(elem ...string) string {
	return filepath.Join(append([]string{string(c)}, elem...)...)
}

// Dir is the folder that holds the tools.
func (c Checkout) Dir() string { return c.Path("bin", "tools") }

// Tool returns the path of a tool, or an error that says how to get it.
func (c Checkout) Tool(name string) (string, error) {
	path := filepath.Join(c.Dir(), name)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%s is missing: run make tools, or make bin/tools/%[1]s", name)
	}
	return path, nil
}

// Build compiles one of the checkout's main packages to the given path.
func (c Checkout) Build(ctx context.Context, pkg, to string) error {
	return c.build(ctx, pkg, to, "CGO_ENABLED=0")
}

// BuildManager compiles the manager whose clock can be moved, with the race detector if E2E_RACE is set.
func (c Checkout) BuildManager(ctx context.Context, to string) error {
	const pkg = "./e2e/cmd/clockedmanager"
	if os.Getenv("E2E_RACE") == "" {
		return c.Build(ctx, pkg, to)
	}
	return c.build(ctx, pkg, to, "CGO_ENABLED=1", "-race")
}

func (c Checkout) build(ctx context.Context, pkg, to, cgo string, flags ...string) error {
	cmd := exec.CommandContext(ctx, "go", slices.Concat([]string{"build", "-ldflags=-s -w", "-o", to}, flags, []string{pkg})...)
	cmd.Dir = string(c)
	cmd.Env = append(os.Environ(), cgo)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", pkg, err, output)
	}
	return nil
}
