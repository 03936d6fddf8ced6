package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"plumbline.dev/plumbline/internal/propertypath"
	"plumbline.dev/plumbline/internal/report"
)

// exportTimeout is how long past its own deadline a run may take to read the state.
const exportTimeout = 20 * time.Second

// stateFacts are in the state, but not in Pulumi's events.
type stateFacts struct {
	ignoreChanges map[string][]string
	// interrupted are the URNs with a pending operation.
	interrupted []string
}

// needsState reports whether the state must be exported to complete the report. A clean check never needs it.
func (c *collector) needsState() bool {
	if !c.report.Finished {
		return c.events > 0
	}
	for d := range c.report.Differences {
		if d.Origin != report.FromProvider || c.sawSecret && !d.Secret {
			return true
		}
	}
	return false
}

// exportState learns the state's secrets, so that they can be scrubbed, and applies its other facts to the report.
func (c *collector) exportState(ctx context.Context, pulumi *cli) {
	ctx, cancel := context.WithTimeout(ctx, exportTimeout)
	defer cancel()

	reader, writer := io.Pipe()
	exported := make(chan error, 1)
	go func() {
		end := pulumi.execute(ctx, writer, nil, "stack", "export", "--show-secrets", "--stack", c.request.Stack)
		writer.Close()
		exported <- errors.Join(end.err, end.stopped)
	}()
	facts, err := c.readState(reader)
	_, _ = io.Copy(io.Discard, reader) // the export cannot end until it has been read
	if errors.Join(err, <-exported) == nil {
		facts.applyTo(&c.report)
	} else if c.sawSecret {
		eachMessage(&c.report, func(message string) string {
			if slices.Contains([]string{"", noResultMessage, stoppedMessage, noSummaryMessage}, message) {
				return message
			}
			return "Pulumi's message is withheld, because the stack's secrets could not be read to mask them"
		})
	}
}

// readState goes through an exported state one resource at a time.
func (c *collector) readState(export io.Reader) (stateFacts, error) {
	type resource struct {
		URN, Type       string
		Inputs, Outputs map[string]any
		IgnoreChanges   []string
	}
	facts := stateFacts{ignoreChanges: map[string][]string{}}
	decoder := json.NewDecoder(export)
	skip := func() error { return decoder.Decode(new(json.RawMessage)) }
	take := func(r resource) {
		c.converter.properties(r.Type, r.Inputs)
		c.converter.properties(r.Type, r.Outputs)
	}

	err := eachField(decoder, func(name string) error {
		if name != "deployment" {
			return skip()
		}
		return eachField(decoder, func(name string) error {
			switch name {
			case "resources":
				return eachItem(decoder, func(r resource) {
					take(r)
					if len(r.IgnoreChanges) > 0 {
						facts.ignoreChanges[r.URN] = r.IgnoreChanges
					}
				})
			case "pending_operations":
				return eachItem(decoder, func(operation struct{ Resource resource }) {
					take(operation.Resource)
					facts.interrupted = append(facts.interrupted, operation.Resource.URN)
				})
			default:
				return skip()
			}
		})
	})
	return facts, err
}

func eachField(decoder *json.Decoder, read func(name string) error) error {
	return within(decoder, func() error {
		name, err := decoder.Token()
		if err != nil {
			return err
		}
		return read(fmt.Sprint(name))
	})
}

func eachItem[T any](decoder *json.Decoder, take func(T)) error {
	return within(decoder, func() error {
		var item T
		if err := decoder.Decode(&item); err != nil {
			return err
		}
		take(item)
		return nil
	})
}

// within calls next for each member of the object or array that comes now.
func within(decoder *json.Decoder, next func() error) error {
	if opening, err := decoder.Token(); err != nil || opening == nil {
		return err
	}
	for decoder.More() {
		if err := next(); err != nil {
			return err
		}
	}
	_, err := decoder.Token()
	return err
}

func (f stateFacts) applyTo(r *report.Report) {
	// The provider honours ignoreChanges in what it reports; here the same is done for what it does not.
	for i := range r.Drifted {
		resource := &r.Drifted[i]
		resource.Differences = slices.DeleteFunc(resource.Differences, func(d report.Difference) bool {
			return d.Origin != report.FromProvider && slices.ContainsFunc(f.ignoreChanges[resource.URN], func(ignored string) bool {
				return propertypath.Concrete(ignored).Covers(propertypath.Concrete(d.Path))
			})
		})
	}
	r.Drifted = slices.DeleteFunc(r.Drifted, func(resource report.Resource) bool { return !resource.Gone && len(resource.Differences) == 0 })

	// An interrupted operation is the likeliest cause of an error that names no other.
	if r.Failure != nil && r.Failure.Reason == report.ReasonPulumiFailed && len(f.interrupted) > 0 {
		r.Failure.Reason = report.ReasonPendingOperations
	}
	for i, resource := range r.Unread {
		if resource.Reason == report.ReasonPulumiFailed && slices.Contains(f.interrupted, resource.URN) {
			r.Unread[i].Reason = report.ReasonPendingOperations
		}
	}
}
