.PHONY: bench
bench: tools build ## Measure speed and memory against their targets; BENCH='cost fleet' picks scenarios
	go build -ldflags '-s -w' -o bin/e2e/bench ./e2e/bench
	@exec bin/e2e/bench $(BENCH)
