package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/ledger"
	"plumbline.dev/plumbline/internal/render"
)

func newReportCommand(app *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report --from DATE [--to DATE]",
		Short: "Sum up past drift, checks and decisions, for an audit",
		Long: `Sum up the DriftLedgers: each spell of drift, each Stack's days checked, the
time to resolve, and who fixed or decided what. It covers deleted Stacks too.
Days are in UTC, and the first and the last are both included.`,
		Example: `  plumbline report -A --from 2026-10-01 --to 2026-12-31 -o csv`,
		Args:    cobra.NoArgs,
	}
	flags := bindCluster(cmd).withAllNamespaces()
	selector, output := bindSelector(cmd, "Stacks"), bindOutput(cmd, formatMarkdown, formatCSV)
	from := cmd.Flags().String("from", "", "the first day, as in 2026-10-01 (required)")
	to := cmd.Flags().String("to", "", "the last day (default today)")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		first, fromErr := time.Parse(time.DateOnly, strings.TrimSpace(*from))
		last, toErr := time.Parse(time.DateOnly, cmp.Or(strings.TrimSpace(*to), app.Clock.Now().UTC().Format(time.DateOnly)))
		switch {
		case fromErr != nil || toErr != nil:
			return errors.New("give --from and --to as dates, as in --from 2026-10-01 --to 2026-12-31")
		case last.Before(first) || last.After(first.AddDate(10, 0, 0)):
			return errors.New("--to must be on or after --from, and within ten years of it")
		}
		c, err := flags.connect()
		if err != nil {
			return err
		}
		ledgers, err := c.ledgers(cmd.Context(), *selector)
		if err != nil {
			return err
		}
		if len(ledgers) == 0 {
			return errors.New(c.noneFound("Stacks", *selector))
		}
		report := ledger.Summarize(ledgers, first, last)
		if gap := render.ReportGap(report); gap != "" && output.format != "" {
			app.warnf("%s", gap)
		}
		switch {
		case isData(output.format):
			return render.Object(app.Out, output.format, report)
		case output.format == formatCSV:
			return render.ReportCSV(app.Out, report)
		}
		return render.ReportMarkdown(app.Out, report)
	}
	return cmd
}

// ledgers gives those of the selected Stacks, deleted ones too. A Stack that has none gets an empty one, so that it shows as unchecked.
func (c *cluster) ledgers(ctx context.Context, selector string) (picked []v1alpha1.DriftLedger, err error) {
	matching, err := parseSelector(selector)
	if err != nil {
		return nil, err
	}
	stacks, err := c.stacks(ctx, nil, "")
	if err != nil {
		return nil, err
	}
	unseen := map[client.ObjectKey]labels.Set{}
	for i := range stacks {
		unseen[client.ObjectKeyFromObject(&stacks[i])] = stacks[i].Labels
	}
	for options := (&client.ListOptions{Namespace: c.Namespace, Limit: 500}); ; {
		var page v1alpha1.DriftLedgerList
		if err := c.List(ctx, &page, options); err != nil {
			return nil, fmt.Errorf("reading the DriftLedgers: %w", err)
		}
		for _, kept := range page.Items {
			set, exists := unseen[client.ObjectKeyFromObject(&kept)]
			if delete(unseen, client.ObjectKeyFromObject(&kept)); !exists {
				set, _ = labels.ConvertSelectorToLabelsMap(strings.Join(kept.Status.StackLabels, ",")) // they were a Stack's
			}
			if matching.Matches(set) {
				picked = append(picked, kept)
			}
		}
		if options.Continue = page.Continue; page.Continue == "" {
			break
		}
	}
	for key, set := range unseen {
		if matching.Matches(set) {
			picked = append(picked, v1alpha1.DriftLedger{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}})
		}
	}
	slices.SortFunc(picked, func(a, b v1alpha1.DriftLedger) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return picked, nil
}
