// Package crd embeds the generated CRDs, so that the command line and the
// webhook check objects against the same schemas as the API server.
package crd

import _ "embed"

// DriftPolicy is the CRD of that kind, as YAML.
//
//go:embed bases/drift.plumbline.dev_driftpolicies.yaml
var DriftPolicy []byte

// DriftCheck is the CRD of that kind, as YAML.
//
//go:embed bases/drift.plumbline.dev_driftchecks.yaml
var DriftCheck []byte

// DriftException is the CRD of that kind, as YAML.
//
//go:embed bases/drift.plumbline.dev_driftexceptions.yaml
var DriftException []byte

// ClusterDriftPolicy is the CRD of that kind, as YAML.
//
//go:embed bases/drift.plumbline.dev_clusterdriftpolicies.yaml
var ClusterDriftPolicy []byte
