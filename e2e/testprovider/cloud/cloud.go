// Package cloud is the test provider's cloud: a folder with one file for each
// object. The provider keeps its resources there, and tests edit them.
package cloud

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	// Type is the provider's one resource type.
	Type = "folder:index:Thing"
	// DirVariable names the folder for a provider that has no dir in its configuration.
	DirVariable = "FOLDER_CLOUD_DIR"
	// Everything, as the name given to Misbehave, stands for every object that has no behaviour of its own.
	Everything = "*"
)

// Properties are an object's, as JSON decodes them.
type Properties = map[string]any

// Behaviour is how the provider treats one object. The zero value is well behaved.
type Behaviour struct {
	// ReadError fails Read with this text. {request} becomes a new id each time.
	ReadError string
	// ReadBlocks holds Read, once it is logged, until this is unset.
	ReadBlocks bool
	// ReadHangs logs an error, starts a child process and never answers, even if Pulumi dies.
	ReadHangs bool
	// ReadKillsPulumi sends the CLI SIGKILL, as the kernel does when memory runs out.
	ReadKillsPulumi bool
	// MaxReads answers 429 to reads beyond this many at once.
	MaxReads int
	// TrimsInputs reports only as much of each list and map as was declared, as the Kubernetes provider does.
	TrimsInputs bool
	// NoInputs leaves the inputs out of Read's answer, as old providers do.
	NoInputs bool
	// NoDetailedDiff names only the top-level properties that differ.
	NoDetailedDiff bool

	// PreviewError fails the preview of a Create or an Update.
	PreviewError string
	// CreateError and UpdateError fail the real call, after it is logged.
	CreateError, UpdateError string
	// CreateBlocks and UpdateBlocks hold the call, once it is logged, until they are unset.
	CreateBlocks, UpdateBlocks bool
	// UpdateDoesNothing has Update succeed and leave the object as it was.
	UpdateDoesNothing bool
}

// Cloud is the folder's path.
type Cloud string

// Env is the environment entry that points the provider at this cloud.
func (c Cloud) Env() string { return DirVariable + "=" + string(c) }

// NewID gives an object of this name an ID that it never had before.
func NewID(name string) string { return name + "@" + strings.ToLower(rand.Text()[:8]) }

func (c Cloud) file(folder, name string) string {
	return filepath.Join(string(c), folder, url.QueryEscape(name)+".json")
}

// Load reads an object by its ID. The error is fs.ErrNotExist if it is gone.
func (c Cloud) Load(id string) (Properties, error) {
	var properties Properties
	err := readJSON(c.file("objects", id), &properties)
	return properties, err
}

// Store writes an object by its ID.
func (c Cloud) Store(id string, properties Properties) error {
	return writeJSON(c.file("objects", id), properties)
}

// Remove deletes an object by its ID, if it is there.
func (c Cloud) Remove(id string) error { return os.RemoveAll(c.file("objects", id)) }

// ID finds the one object that has this name in the program.
func (c Cloud) ID(name string) (string, error) {
	files, err := filepath.Glob(filepath.Join(string(c), "objects", url.QueryEscape(name+"@")+"*.json"))
	switch {
	case err != nil:
		return "", err
	case len(files) == 0:
		return "", fmt.Errorf("object %s: %w", name, fs.ErrNotExist)
	case len(files) > 1:
		return "", fmt.Errorf("%d objects are named %s", len(files), name)
	}
	return url.QueryUnescape(strings.TrimSuffix(filepath.Base(files[0]), ".json"))
}

// Get reads the object of this name.
func (c Cloud) Get(name string) (Properties, error) {
	id, err := c.ID(name)
	if err != nil {
		return nil, err
	}
	return c.Load(id)
}

// Set changes one property of the object of this name behind Pulumi's back. A nil value removes it.
func (c Cloud) Set(name, property string, value any) error {
	id, err := c.ID(name)
	if err != nil {
		return err
	}
	properties, err := c.Load(id)
	if err != nil {
		return err
	}
	if properties[property] = value; value == nil {
		delete(properties, property)
	}
	return c.Store(id, properties)
}

// Delete removes the object of this name behind Pulumi's back.
func (c Cloud) Delete(name string) error {
	id, err := c.ID(name)
	if err != nil {
		return err
	}
	return c.Remove(id)
}

// Misbehave replaces the behaviour for the object of this name, or for Everything. It takes effect at once.
func (c Cloud) Misbehave(name string, behaviour Behaviour) error {
	return writeJSON(c.file("behaviours", name), behaviour)
}

// Behaviour is how the object of this name is to be treated now.
func (c Cloud) Behaviour(name string) (Behaviour, error) {
	var behaviour Behaviour
	for _, key := range []string{name, Everything} {
		if err := readJSON(c.file("behaviours", key), &behaviour); !errors.Is(err, fs.ErrNotExist) {
			return behaviour, err
		}
	}
	return behaviour, nil
}

// Log is a file of lines that the provider appends to.
type Log string

// The logs.
const (
	// Calls has "create NAME", "update NAME" or "delete NAME" as each starts. Previews are not in it.
	Calls Log = "calls.log"
	// HeldReads has the name of each object whose Read blocks or hangs.
	HeldReads Log = "held.log"
	// Processes has the id of each provider process, and of each child of one.
	Processes Log = "processes.log"
)

// Append adds a line to a log.
func (c Cloud) Append(log Log, line string) error {
	if err := os.MkdirAll(string(c), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(string(c), string(log)), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(line + "\n")
	return errors.Join(err, file.Close())
}

// Lines reads a log, oldest line first.
func (c Cloud) Lines(log Log) ([]string, error) {
	content, err := os.ReadFile(filepath.Join(string(c), string(log)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' }), err
}

// Running lists the provider's processes, and their children, that are still alive. It needs Linux.
func (c Cloud) Running() ([]int, error) {
	lines, err := c.Lines(Processes)
	var running []int
	for _, line := range lines {
		// A zombie has no command line.
		if command, _ := os.ReadFile("/proc/" + line + "/cmdline"); strings.Contains(string(command), "pulumi-resource-folder") {
			pid, _ := strconv.Atoi(line)
			running = append(running, pid)
		}
	}
	return running, err
}

func readJSON[T any](path string, into *T) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(content, into)
}

// writeJSON renames into place, so that the other side never reads half a file.
func writeJSON[T any](path string, value T) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	temporary := path + "." + rand.Text()
	if err := os.WriteFile(temporary, content, 0o644); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}
