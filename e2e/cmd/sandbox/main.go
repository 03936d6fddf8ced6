// Command sandbox runs a local cluster with Plumbline on it until it is interrupted.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"plumbline.dev/plumbline/e2e/sandbox"
	"plumbline.dev/plumbline/e2e/sandbox/process"
	"plumbline.dev/plumbline/e2e/sandbox/tools"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("sandbox: ")
	kubeconfig := flag.String("write-kubeconfig", "bin/sandbox/kubeconfig", "the file that appears once the sandbox is ready")
	flag.Parse()
	if err := run(*kubeconfig); err != nil {
		log.Fatal(err)
	}
}

func run(kubeconfig string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	checkout, err := tools.Find()
	if err != nil {
		return err
	}
	if kubeconfig, err = filepath.Abs(kubeconfig); err != nil {
		return err
	}
	// One left by a sandbox that was killed would say "ready" too soon.
	if err := os.Remove(kubeconfig); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}

	box, err := sandbox.Start(ctx, sandbox.Options{
		Install:        sandbox.Kustomize("config/default"),
		ManagerProgram: checkout.Path("bin", "plumbline"),
		Progress:       func(step string) { log.Print(step) },
	})
	if ctx.Err() != nil && err != nil {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, box.Stop()) }()

	if err := publish(box.ControlPlane.Kubeconfig, kubeconfig); err != nil {
		return err
	}
	defer func() { _ = os.Remove(kubeconfig) }() // another sandbox may have removed it already
	log.Printf("ready, with its logs in %s. Ctrl-C stops it. In another terminal:", box.Dir)
	fmt.Printf("\n  export KUBECONFIG=%q PATH=%q\n\n", kubeconfig, checkout.Path("bin")+":"+checkout.Dir()+":$PATH")
	keepManagerRunning(ctx, box.Manager)
	return nil
}

func publish(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	return process.WriteFile(to, content)
}

// keepManagerRunning restarts the manager when it dies, as a kubelet would.
func keepManagerRunning(ctx context.Context, manager *sandbox.Manager) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if manager.Running() {
			return
		}
		log.Printf("restarting the manager: %v", manager.Crash())
		if err := manager.Restart(ctx); err != nil && ctx.Err() == nil {
			log.Print(err)
		}
	}, time.Second)
}
