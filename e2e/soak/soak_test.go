package main

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"testing"

	"plumbline.dev/plumbline/e2e/sandbox/tools"
)

func TestEveryGuardCanStillBeBroken(t *testing.T) {
	checkout, err := tools.Find()
	if err != nil {
		t.Fatal(err)
	}
	guards, err := readGuards(checkout)
	if err != nil || len(guards) == 0 {
		t.Fatalf("got %d guards and the error %v", len(guards), err)
	}
	for _, g := range guards {
		if _, err := g.brokenFiles(checkout); err != nil {
			t.Error(err)
		}
		if slices.Contains(g.CaughtBy, settles) && g.AfterWaiting == "" {
			t.Errorf("%s: a slow machine would pass for a catch, so it needs afterWaiting", g.Name)
		}
		if _, err := deal(1, 1, g.Faults); err != nil {
			t.Errorf("%s: %v", g.Name, err)
		}
	}
}

func TestEveryInvariantHasAGuard(t *testing.T) {
	checkout, findErr := tools.Find()
	guards, guardsErr := readGuards(checkout)
	source, sourceErr := os.ReadFile("ledger.go")
	if err := errors.Join(findErr, guardsErr, sourceErr); err != nil {
		t.Fatal(err)
	}
	declared := regexp.MustCompile(`invariant = "(.+)"`).FindAllStringSubmatch(string(source), -1)
	if len(declared) == 0 {
		t.Fatal("ledger.go declares no invariant")
	}
	for _, match := range declared {
		// A guard that another invariant may catch does not show that this one can fail.
		isCaughtByItAlone := func(g guard) bool { return slices.Equal(g.CaughtBy, []invariant{invariant(match[1])}) }
		if !slices.ContainsFunc(guards, isCaughtByItAlone) {
			t.Errorf("no guard is caught by %s alone", match[1])
		}
	}
}

func TestTheSeedDecidesTheFaults(t *testing.T) {
	same := func(a, b card) bool { return a.name == b.name && a.seed == b.seed }
	first, _ := deal(7, 500, nil)
	again, _ := deal(7, 500, nil)
	other, _ := deal(8, 500, nil)
	if len(first) != 500 || !slices.EqualFunc(first, again, same) || slices.EqualFunc(first, other, same) {
		t.Error("one seed must always give the same 500 faults, and another seed others")
	}
}

func TestTheShortFormHasEveryKindOfFault(t *testing.T) {
	cards, _ := deal(3, 50, nil)
	first, second := divide(cards)
	if len(first) != 40 || len(second) != 10 || slices.ContainsFunc(second, func(c card) bool { return c.deadly }) {
		t.Errorf("the acts have %d and %d faults, or the second ends the leader", len(first), len(second))
	}
	for _, f := range faults {
		if !slices.ContainsFunc(cards, func(c card) bool { return c.name == f.name }) {
			t.Errorf("there is no %s", f.name)
		}
	}
}
