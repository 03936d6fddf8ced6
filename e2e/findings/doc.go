// Package findings tests the runner and the assessment together, through the
// real Pulumi CLI and the test provider, on local projects with no cluster.
package findings
