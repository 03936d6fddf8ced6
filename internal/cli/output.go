package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/render"
)

// The values of -o. Without one, a command writes text for people.
const (
	formatJSON     = "json"
	formatYAML     = "yaml"
	formatMarkdown = "markdown"
	formatWide     = "wide"
	formatCSV      = "csv"
)

// outputFlag is -o, which refuses a format that the command does not have before anything runs.
type outputFlag struct {
	format  string
	allowed []string
}

// bindOutput gives a command -o, with JSON, YAML and any more formats.
func bindOutput(cmd *cobra.Command, more ...string) *outputFlag {
	o := &outputFlag{allowed: append([]string{formatJSON, formatYAML}, more...)}
	cmd.Flags().VarP(o, "output", "o", "output format: "+strings.Join(o.allowed, ", "))
	completeFlag(cmd, "output", cobra.FixedCompletions(o.allowed, cobra.ShellCompDirectiveNoFileComp))
	return o
}

func (o *outputFlag) String() string { return o.format }
func (o *outputFlag) Type() string   { return "format" }

func (o *outputFlag) Set(value string) error {
	format := strings.ToLower(strings.TrimSpace(value))
	if format != "" && !slices.Contains(o.allowed, format) {
		return fmt.Errorf("use one of %s", strings.Join(o.allowed, ", "))
	}
	o.format = format
	return nil
}

func isData(format string) bool { return format == formatJSON || format == formatYAML }

// items is a list of rows as data.
type items[T any] struct {
	Items []T `json:"items"`
}

// checkList is several checks as kubectl would print them.
type checkList struct {
	APIVersion string                `json:"apiVersion"`
	Kind       string                `json:"kind"`
	Items      []v1alpha1.DriftCheck `json:"items"`
}

func printCheckObjects(app *App, format string, checks []v1alpha1.DriftCheck) error {
	list := checkList{APIVersion: "v1", Kind: "List", Items: make([]v1alpha1.DriftCheck, len(checks))}
	for i, check := range checks {
		list.Items[i] = printable(check)
	}
	return render.Object(app.Out, format, list)
}

// printable restores the kind that the client drops, and hides managed fields as kubectl does.
func printable(check v1alpha1.DriftCheck) v1alpha1.DriftCheck {
	check.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.DriftCheckKind))
	check.ManagedFields = nil
	return check
}

const emptyCell = "-"

// tableFlags print a table whose first row is the header and whose first column is the namespace.
type tableFlags struct{ noHeaders bool }

func bindTable(cmd *cobra.Command) *tableFlags {
	t := &tableFlags{}
	cmd.Flags().BoolVar(&t.noHeaders, "no-headers", false, "print the rows of the table and nothing else")
	return t
}

func (t *tableFlags) print(app *App, c *cluster, rows [][]string) error {
	if c.Namespace != "" {
		for i := range rows {
			rows[i] = rows[i][1:]
		}
	}
	return t.printWhole(app, rows)
}

// printWhole is for a table with no column for the namespace.
func (t *tableFlags) printWhole(app *App, rows [][]string) error {
	if t.noHeaders {
		rows = rows[1:]
	}
	return render.Table(app.Out, rows)
}

func messageCell(message string) string {
	return cmp.Or(render.Brief(message), emptyCell)
}
