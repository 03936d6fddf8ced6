package cli

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

// adaptToName makes the program a kubectl plugin, or that plugin's completer,
// when it is run under the name that kubectl looks for. It returns the arguments to run.
func adaptToName(root *cobra.Command, program string, args []string) []string {
	switch strings.TrimSuffix(filepath.Base(program), ".exe") {
	case "kubectl-drift":
		const name = "kubectl drift"
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: name}
		for _, cmd := range root.Commands() {
			cmd.Example = strings.ReplaceAll(cmd.Example, "  plumbline ", "  "+name+" ")
		}
	case "kubectl_complete-drift":
		return append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	return args
}
