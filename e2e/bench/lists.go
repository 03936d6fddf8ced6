package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"time"
)

const listRepeats = 5

// lists times the lists of every Stack, each from the start of its process.
func (b *bench) lists(ctx context.Context, c *cluster) error {
	// The small fleet's Stacks list no resources, so only a fleet of such Stacks shows how a list scales.
	isComparable := c.resourcesPerStack == 0
	for _, list := range []struct {
		name string
		// show returns once the list is there, and fails if it is wrong.
		show func(context.Context) error
	}{{"plumbline status -A", c.showStatus}, {"plumbline findings -A", c.showFindings}, {"the page's first full list", c.showPage}} {
		var times []time.Duration
		for range listRepeats {
			began := time.Now()
			if err := list.show(ctx); err != nil {
				return fmt.Errorf("%s: %w", list.name, err)
			}
			times = append(times, time.Since(began))
		}
		took := median(times)
		b.report(fmt.Sprintf("%s, median of %d", list.name, listRepeats), took, "s", under(2))
		if c.stacks == baselineStacks {
			b.baselineLists[list.name] = took
		} else if baseline, measured := b.baselineLists[list.name]; measured && isComparable {
			b.report(list.name+", against 500 Stacks", took/baseline, "times", atMost(12))
		}
	}
	return nil
}

func (c *cluster) plumbline(ctx context.Context, args ...string) *exec.Cmd {
	args = append(args, "--kubeconfig", c.ControlPlane.Kubeconfig, "--cache-dir", c.KubectlCache())
	return exec.CommandContext(ctx, c.Manager.Program, args...)
}

func (c *cluster) showFindings(ctx context.Context) error {
	rows, err := c.plumbline(ctx, "findings", "-A", "--no-headers").Output()
	if err == nil && len(rows) == 0 {
		return errors.New("it lists nothing")
	}
	return err
}

func (c *cluster) showStatus(ctx context.Context) error {
	rows, err := c.plumbline(ctx, "status", "-A", "--no-headers").Output()
	if err != nil {
		return err
	}
	drifted := bytes.Count(rows, []byte(" Drifted "))
	inSync := bytes.Count(rows, []byte(" InSync "))
	if drifted != c.stacks/20 || inSync != c.stacks-drifted {
		return fmt.Errorf("of %d Stacks, a twentieth of them drifted, it shows %d in sync and %d drifted",
			c.stacks, inSync, drifted)
	}
	return nil
}

func (c *cluster) showPage(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ui := c.plumbline(ctx, "ui", "-A", "--port", "0")
	out, err := ui.StdoutPipe()
	if err != nil {
		return err
	}
	if err := ui.Start(); err != nil {
		return err
	}
	defer func() {
		stop()
		_ = ui.Wait() // it was killed
	}()
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		return fmt.Errorf("it printed no address: %w", err)
	}
	_, address, _ := strings.Cut(strings.TrimSpace(line), " at ")
	page, err := fetch(ctx, http.DefaultClient, address)
	if title := fmt.Sprintf("<title>%d drifted", c.stacks/20); err == nil && !bytes.Contains(page, []byte(title)) {
		return fmt.Errorf("it does not have %q", title)
	}
	return err
}
