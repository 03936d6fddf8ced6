# The quick ones come first, so that a missing prerequisite shows before a long build.
SANDBOX_TOOLS := $(addprefix bin/tools/,etcd kube-apiserver kube-controller-manager kubectl \
	pulumi pulumi-language-yaml pulumi-resource-kubernetes)
AWS_TOOLS := $(addprefix bin/tools/,moto_server terraform-provider-aws pulumi-resource-terraform-provider)

# The script runs every time: only it knows whether a link is still the right one.
.PHONY: check-tool-link
bin/tools/%: check-tool-link
	@hack/tools.sh $*

.PHONY: tools
tools: bin/tools/helm bin/tools/kustomize $(SANDBOX_TOOLS) $(AWS_TOOLS) ## Put Pulumi, its plugins, moto and the Kubernetes programs in bin/tools/

.PHONY: sandbox-programs
sandbox-programs: $(SANDBOX_TOOLS) build
	go build -ldflags '-s -w' -o bin/e2e/sandbox ./e2e/cmd/sandbox

.PHONY: sandbox
sandbox: sandbox-programs ## Run a local cluster with Plumbline on it until interrupted
	@exec bin/e2e/sandbox

.PHONY: demo
demo: sandbox-programs ## Find drift and heal it, on a sandbox of its own
	@exec bin/e2e/sandbox hack/demo.sh
