# Kubebuilder insists on two files that this layout does not have, so they exist while it runs.
.PHONY: kubebuilder
kubebuilder: bin/tools/kubebuilder ## Run Kubebuilder here: ARGS='create api --group drift --version v1alpha1 --kind K --resource --controller=false'
	@test ! -e cmd/main.go -a ! -e test || { echo "cmd/main.go or test/ exists: move it away first" >&2; exit 1; }
	@trap 'rm -f cmd/main.go test/e2e/e2e_test.go; rmdir -p test/e2e' EXIT; \
	mkdir -p test/e2e; \
	printf '//go:build ignore\n\npackage main\n' > cmd/main.go; \
	printf '//go:build ignore\n\npackage e2e\n' > test/e2e/e2e_test.go; \
	bin/tools/kubebuilder $(ARGS)
