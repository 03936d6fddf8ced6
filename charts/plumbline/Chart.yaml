apiVersion: v2
name: plumbline
description: Drift detection and safe remediation for Pulumi Stacks on Kubernetes
type: application
# `make dist VERSION=…` sets both in the packaged chart.
version: 0.0.0-dev
appVersion: dev
# ValidatingAdmissionPolicy, which confines the manager's exec, is stable from 1.30.
kubeVersion: ">=1.30.0-0"
keywords: [pulumi, drift, gitops]
