// Package fieldmanager says what kind of writer a Kubernetes field manager is, by its name. It is pure.
package fieldmanager

import (
	"slices"
	"strings"

	"plumbline.dev/plumbline/internal/propertypath"
)

// Plumbline writes our patches. Pulumi's next update takes over the fields of a manager named kubectl-*.
const Plumbline = "kubectl-plumbline"

var (
	// deployers are Pulumi's provider, with its Helm client, and Helm's own command.
	deployers = []string{"pulumi-kubernetes*", "pulumi-resource-kubernetes*", "helm", "helm.exe"}
	// personsTools are command lines, desktop clients and web consoles. A browser's requests are named Mozilla.
	personsTools = []string{
		"kubectl*", "oc", "oc.exe", "k9s*", "lens", "freelens", "node-fetch", "headlamp*", "dashboard*", "kubenav",
		"mozilla", "googlecloudconsole", "curl", "httpie", "postmanruntime",
	}
)

// IsDeployer reports whether the manager is Pulumi or Helm.
func IsDeployer(name string) bool { return matchesAny(deployers, name) }

// IsPersonsTool reports whether the manager is a tool that people edit objects with.
func IsPersonsTool(name string) bool { return matchesAny(personsTools, name) }

func matchesAny(patterns []string, name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(patterns, func(pattern string) bool { return propertypath.MatchWildcards(pattern, name) })
}
