# The plugin's specs run the real Kubebuilder.
test-e2e: bin/tools/kubebuilder
