package sandbox

import "context"

// Namespace and Release are where and as what Plumbline is installed.
const (
	Namespace = "plumbline-system"
	Release   = "plumbline"
)

// Installer applies Plumbline's manifests to a sandbox.
type Installer func(context.Context, *Sandbox) error

// Kustomize installs a Kustomize folder of the checkout, such as config/default.
func Kustomize(dir string) Installer {
	return func(ctx context.Context, s *Sandbox) error {
		if _, err := s.Run(ctx, "kubectl", "apply", "--server-side", "--kustomize", dir); err != nil {
			return err
		}
		return s.awaitCRDs(ctx)
	}
}

// Helm installs or upgrades the chart, with more arguments such as --set.
func Helm(args ...string) Installer {
	return func(ctx context.Context, s *Sandbox) error {
		install := []string{"upgrade", "--install", Release, "charts/plumbline", "--namespace", Namespace, "--create-namespace"}
		if _, err := s.Run(ctx, "helm", append(install, args...)...); err != nil {
			return err
		}
		return s.awaitCRDs(ctx)
	}
}
