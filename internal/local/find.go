// Package local is what check --dir adds to a check: it finds the stacks in some folders, fits a policy
// file to each, and keeps in a file what a StackDrift would. It runs nothing.
package local

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// dependencyFolders contain other people's projects.
var dependencyFolders = []string{"node_modules", "site-packages", "vendor", "venv"}

var errNoStack = errors.New("no stack has a config file here, so it needs --stack; pulumi stack ls lists the project's stacks")

// Stack is one stack of a project on this machine.
type Stack struct {
	// Dir is the folder as the user would type it.
	Dir string
	// Project is the project's name, or else Dir if that cannot be read.
	Project string
	// Stack is Pulumi's name, which may start with an organization.
	Stack string
	// Err says why the stacks in Dir are not known. Stack is then empty.
	Err error
}

// Name is project/stack.
func (s Stack) Name() string {
	if s.Err != nil {
		return s.Project
	}
	return s.Project + "/" + lastPart(s.Stack)
}

func lastPart(stack string) string { return stack[strings.LastIndexByte(stack, '/')+1:] }

// Search says which stacks to check.
type Search struct {
	Dirs []string
	// Stacks is empty for all that have a config file.
	Stacks    []string
	Recursive bool
}

// Find returns at least one stack. Its notes say what it has passed over.
func (s Search) Find() (stacks []Stack, notes []string, err error) {
	projects, notes, err := s.projects()
	if err != nil {
		return nil, notes, err
	}
	for _, p := range projects {
		names := s.stacksOf(p, len(projects) == 1)
		for _, name := range names {
			stacks = append(stacks, Stack{Dir: p.dir, Project: cmp.Or(p.name, p.dir), Stack: name})
		}
		wasAskedForWhole := !s.Recursive && len(s.Stacks) == 0
		switch {
		case len(names) > 0:
		case p.err != nil:
			stacks = append(stacks, Stack{Dir: p.dir, Project: p.dir, Err: p.err})
		case wasAskedForWhole:
			stacks = append(stacks, Stack{Dir: p.dir, Project: p.dir, Err: errNoStack})
		case len(s.Stacks) == 0:
			notes = append(notes, p.dir+" was not checked: no stack has a config file there")
		default:
			notes = append(notes, p.dir+" was not checked: it has no stack "+strings.Join(s.Stacks, " or "))
		}
	}
	return stacks, notes, s.verify(stacks)
}

func (s Search) stacksOf(p project, isAlone bool) (names []string) {
	if len(s.Stacks) == 0 {
		return p.configured
	}
	for _, name := range s.Stacks {
		parts := strings.Split(name, "/")
		isOfAnother := len(parts) == 3 && parts[1] != p.name && !isAlone
		// Few repositories have every stack in every project.
		isAbsent := s.Recursive && !slices.Contains(p.configured, lastPart(name))
		if !isOfAnother && !isAbsent && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// verify refuses a search that would pass without checking what was asked for, or whose names are ambiguous.
func (s Search) verify(stacks []Stack) error {
	where := strings.Join(s.Dirs, ", ")
	for _, name := range s.Stacks {
		if !slices.ContainsFunc(stacks, func(found Stack) bool { return found.Stack == name }) {
			return fmt.Errorf("no project in %s has the stack %s; if it has no config file, give its own folder as --dir, without --recursive", where, name)
		}
	}
	if len(stacks) == 0 {
		return fmt.Errorf("found no stack in %s; --recursive looks for a Pulumi.yaml that has a Pulumi.STACK.yaml", where)
	}
	named := map[string]Stack{}
	for _, stack := range stacks {
		if other, taken := named[stack.Name()]; taken {
			return fmt.Errorf("%s would name both %s in %s and %s in %s; check them in separate runs, each with its own record",
				stack.Name(), other.Stack, other.Dir, stack.Stack, stack.Dir)
		}
		named[stack.Name()] = stack
	}
	return nil
}

// projects gives each once, however many of the folders lead to it.
func (s Search) projects() (projects []project, notes []string, err error) {
	for _, dir := range s.Dirs {
		if dir == "" {
			return nil, nil, errors.New("--dir is empty; give a folder, such as . for this one")
		}
		info, err := os.Stat(dir)
		if err != nil {
			return nil, nil, fmt.Errorf("--dir: %w", err)
		}
		if !info.IsDir() {
			return nil, nil, fmt.Errorf("--dir: %s is a file; give the folder that holds Pulumi.yaml", dir)
		}

		var found []project
		if s.Recursive {
			var passedOver []string
			found, passedOver = projectsUnder(dir)
			notes = append(notes, passedOver...)
		} else {
			found = []project{readProject(filepath.Clean(dir))}
		}
		if len(found) == 0 {
			return nil, notes, fmt.Errorf("found no stack in %s, since no Pulumi.yaml is under it; give another --dir", dir)
		}
		for _, p := range found {
			if !slices.ContainsFunc(projects, p.isSame) {
				projects = append(projects, p)
			}
		}
	}
	return projects, notes, nil
}

func projectsUnder(root string) (projects []project, notes []string) {
	// The function returns no error but SkipDir.
	_ = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		path = filepath.Join(root, path)
		if err != nil {
			// It may contain a project, so the run must not pass.
			projects = append(projects, project{dir: path, err: err})
			return nil //nolint:nilerr // the project carries it, and the walk goes on
		}
		name := entry.Name()
		isForeign := strings.HasPrefix(name, ".") || slices.Contains(dependencyFolders, name)
		switch {
		case entry.IsDir() && isForeign && path != filepath.Clean(root):
			return fs.SkipDir
		case entry.IsDir():
		case slices.Contains(projectFiles, name):
			projects = append(projects, readProject(filepath.Dir(path)))
		case slices.ContainsFunc(projectFiles, func(file string) bool { return strings.EqualFold(file, name) }):
			notes = append(notes, path+" was not checked: if it is a project, name it Pulumi"+strings.ToLower(filepath.Ext(name)))
		}
		return nil
	})
	return projects, notes
}
