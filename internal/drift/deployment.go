package drift

// DeploymentState says whether a program is the one that was deployed, and why not.
type DeploymentState int

const (
	// Deployed is the only state in which a difference from the program is drift.
	Deployed DeploymentState = iota
	// PreviewOnly is the state of a Stack with preview: true.
	PreviewOnly
	// DeploymentDue is that of a program that PKO has failed to deploy, or is still to deploy.
	DeploymentDue
	// DeploymentOnHold is that of a program whose deployment waits for a hold.
	DeploymentOnHold
)

// String is a clause for a message.
func (d DeploymentState) String() string {
	return [...]string{
		Deployed:         "the program is deployed",
		PreviewOnly:      "the Stack has preview: true, so PKO does not deploy its program",
		DeploymentDue:    "PKO has not deployed the Stack's current generation and revision",
		DeploymentOnHold: "the deployment of the workspace's program waits for a hold",
	}[d]
}
