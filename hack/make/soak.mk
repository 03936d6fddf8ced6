SEED ?= 1
FAULTS ?= 500
GUARDS ?= all

# The packages that start goroutines, or share memory between them.
RACE_PACKAGES := $(addprefix ./internal/,audit cache certs cli hints metrics notify pool runner web workspace)

.PHONY: soak-program soak soak-short soak-guards
soak-program: tools
	go build -ldflags '-s -w' -o bin/soak/soak ./e2e/soak

soak: soak-program ## Hold Plumbline to its promises through FAULTS faults, chosen by SEED
	bin/soak/soak --seed $(SEED) --faults $(FAULTS)

soak-short: soak-program ## The soak with 50 faults, some of every kind
	bin/soak/soak --seed $(SEED) --faults 50

soak-guards: soak-program ## Break each of GUARDS in turn, and fail unless the soak catches it
	bin/soak/soak --seed $(SEED) --faults 25 --break $(GUARDS)

.PHONY: build-race test-race
# This only fills the build cache for test-race.
build-race:
	CGO_ENABLED=1 go build -race ./internal/...

test-race: soak-program bin/tools/promtool bin/tools/alertmanager ## Run the concurrent packages' tests, two shards and the short soak with the race detector (needs gcc)
	CGO_ENABLED=1 go test -race -timeout 30m $(RACE_PACKAGES)
	E2E_RACE=1 go test -timeout 20m -count=1 ./e2e -ginkgo.focus 'Two shards'
	E2E_RACE=1 bin/soak/soak --seed $(SEED) --faults 50
