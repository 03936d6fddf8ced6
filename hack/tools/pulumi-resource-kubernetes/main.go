// Command pulumi-resource-kubernetes serves Pulumi's Kubernetes provider where
// its release cannot be downloaded. The provider's own main package needs a
// generated file that its Go module leaves out.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"
)

const version = "4.25.0"

func main() {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self) // on macOS it is the link in bin/tools
	}
	if err != nil {
		log.Fatal(err)
	}
	schema, err := os.ReadFile(filepath.Join(filepath.Dir(self), "schema.json"))
	if err != nil {
		log.Fatalf("the provider's schema must lie beside it (run make tools): %v", err)
	}
	provider.Serve("kubernetes", version, schema, nil)
}
