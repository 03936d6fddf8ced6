// Package rbac holds the manager's generated role, which plumbline doctor compares a cluster with.
package rbac

import _ "embed"

// ManagerRole is a ClusterRole, as YAML.
//
//go:embed role.yaml
var ManagerRole []byte
