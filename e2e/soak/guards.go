package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"plumbline.dev/plumbline/e2e/sandbox/tools"
)

// shortPatience is for the runs that are meant to run out of time.
const shortPatience = 45 * time.Second

// guard is a safety mechanism of the product, how to break it, and what must then catch it.
type guard struct {
	Name     string      `json:"name"`
	CaughtBy []invariant `json:"caughtBy"`
	// AfterWaiting is set if the guard's loss shows only when the soak's patience runs out. The evidence
	// must then have this text, since a machine that is too slow also runs out of time.
	AfterWaiting string `json:"afterWaiting"`
	// Faults are the kinds that call on the guard.
	Faults []string `json:"faults"`
	Edits  []struct {
		File string `json:"file"`
		Old  string `json:"old"`
		New  string `json:"new"`
	} `json:"edits"`
}

func readGuards(checkout tools.Checkout) (guards []guard, err error) {
	content, err := os.ReadFile(checkout.Path("e2e", "soak", "testdata", "guards.yaml"))
	if err != nil {
		return nil, err
	}
	return guards, yaml.UnmarshalStrict(content, &guards)
}

// brokenFiles gives the text of each file that breaking the guard changes.
func (g guard) brokenFiles(checkout tools.Checkout) (map[string]string, error) {
	files := map[string]string{}
	for _, edit := range g.Edits {
		path := checkout.Path(edit.File)
		if files[path] == "" {
			content, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			files[path] = string(content)
		}
		if count := strings.Count(files[path], edit.Old); count != 1 {
			return nil, fmt.Errorf("%s has %q %d times, not once: update the guard %s in e2e/soak/testdata/guards.yaml",
				edit.File, edit.Old, count, g.Name)
		}
		files[path] = strings.Replace(files[path], edit.Old, edit.New, 1)
	}
	return files, nil
}

// build compiles the broken programs through an overlay, which leaves the checkout as it is.
func (g guard) build(ctx context.Context, checkout tools.Checkout, dir string) error {
	files, err := g.brokenFiles(checkout)
	if err != nil {
		return err
	}
	errs := []error{os.MkdirAll(dir, 0o755)}
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for path, text := range files {
		overlay.Replace[path] = filepath.Join(dir, fmt.Sprintf("%d-%s.txt", len(overlay.Replace), filepath.Base(path)))
		errs = append(errs, os.WriteFile(overlay.Replace[path], []byte(text), 0o600))
	}
	encoded, _ := json.Marshal(overlay) // strings cannot fail
	file := filepath.Join(dir, "overlay.json")
	flags := os.Getenv("GOFLAGS")
	errs = append(errs, os.WriteFile(file, encoded, 0o600), os.Setenv("GOFLAGS", flags+" '-overlay="+file+"'"))
	return errors.Join(errors.Join(errs...), build(ctx, checkout, dir), os.Setenv("GOFLAGS", flags))
}

func (g guard) isCaughtBy(found *violation) bool {
	return slices.Contains(g.CaughtBy, found.invariant) && strings.Contains(found.evidence, g.AfterWaiting)
}

// breakGuards fails unless the soak catches each broken guard, by an invariant that the guard is there for.
func breakGuards(ctx context.Context, checkout tools.Checkout, o options, names []string) error {
	guards, err := readGuards(checkout)
	if err != nil {
		return err
	}
	if !slices.Contains(names, "all") {
		guards = slices.DeleteFunc(guards, func(g guard) bool { return !slices.Contains(names, g.Name) })
		if len(guards) != len(names) {
			return fmt.Errorf("e2e/soak/testdata/guards.yaml does not have each of %v", names)
		}
	}
	var errs []error
	for _, g := range guards {
		o := o
		if g.AfterWaiting != "" {
			o.patience = shortPatience
		}
		o.only = g.Faults
		o.programs = checkout.Path("bin", "soak", g.Name)
		if err := g.build(ctx, checkout, o.programs); err != nil {
			return err
		}
		began := time.Now()
		err := run(ctx, o)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if found, ok := errors.AsType[*violation](err); ok && g.isCaughtBy(found) {
			log.Printf("CAUGHT %s in %s: %v", g.Name, time.Since(began).Round(time.Second), found)
			continue
		}
		log.Printf("NOT CAUGHT %s: the soak's error was %v", g.Name, err)
		errs = append(errs, fmt.Errorf("breaking %s was not caught by %v", g.Name, g.CaughtBy))
	}
	return errors.Join(errs...)
}
