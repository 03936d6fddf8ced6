// Command plumbline detects and fixes drift in Pulumi Stacks on Kubernetes.
package main

import (
	"os"

	"plumbline.dev/plumbline/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args, os.Stdin, os.Stdout, os.Stderr))
}
