package main

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"plumbline.dev/plumbline/e2e/testprovider/cloud"
)

const (
	pollInterval = 20 * time.Millisecond
	// limitedReadTime is how long a read under MaxReads takes, so that reads overlap.
	limitedReadTime = time.Second
)

func failure(message string) error {
	if message == "" {
		return nil
	}
	return errors.New(strings.ReplaceAll(message, "{request}", rand.Text()))
}

func (p *provider) misbehaveOnRead(ctx context.Context, req *pulumirpc.ReadRequest, behaviour cloud.Behaviour) error {
	switch {
	case behaviour.ReadKillsPulumi:
		return syscall.Kill(os.Getppid(), syscall.SIGKILL)
	case behaviour.ReadHangs:
		return p.hang(ctx, req)
	case behaviour.ReadBlocks:
		if err := p.cloud.Append(cloud.HeldReads, req.GetName()); err != nil {
			return err
		}
		_, err := p.waitWhile(ctx, req.GetName(), func(b cloud.Behaviour) bool { return b.ReadBlocks })
		return err
	case behaviour.MaxReads > 0:
		defer p.reads.Add(-1)
		if int(p.reads.Add(1)) > behaviour.MaxReads {
			return failure("status 429: Too Many Requests (request {request})")
		}
		<-time.After(limitedReadTime)
	}
	return failure(behaviour.ReadError)
}

func (p *provider) hang(ctx context.Context, req *pulumirpc.ReadRequest) error {
	hanging.Store(true)
	engine, err := grpc.NewClient(p.engineAddress, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	entry := &pulumirpc.LogRequest{Severity: pulumirpc.LogSeverity_ERROR, Urn: req.GetUrn(), Message: "the folder does not answer; retrying"}
	if _, err := pulumirpc.NewEngineClient(engine).Log(ctx, entry); err != nil {
		return err
	}

	// The child has a process group of its own, as a credential helper might.
	child := exec.Command(os.Args[0], hangArgument)
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := child.Start(); err != nil {
		return err
	}
	if err := errors.Join(p.cloud.Append(cloud.Processes, strconv.Itoa(child.Process.Pid)), p.cloud.Append(cloud.HeldReads, req.GetName())); err != nil {
		return err
	}
	<-time.After(hangLimit)
	os.Exit(1)
	return nil
}

// waitWhile returns the object's behaviour once it no longer blocks.
func (p *provider) waitWhile(ctx context.Context, name string, blocks func(cloud.Behaviour) bool) (cloud.Behaviour, error) {
	for {
		behaviour, err := p.cloud.Behaviour(name)
		if err != nil || !blocks(behaviour) {
			return behaviour, err
		}
		select {
		case <-ctx.Done():
			return behaviour, ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

// trim cuts a live value down to the keys and the number of items that were declared.
func trim(live, declared any) any {
	switch live := live.(type) {
	case map[string]any:
		declared, _ := declared.(map[string]any)
		trimmed := map[string]any{}
		for key, want := range declared {
			if have, ok := live[key]; ok {
				trimmed[key] = trim(have, want)
			}
		}
		return trimmed
	case []any:
		declared, _ := declared.([]any)
		trimmed := make([]any, min(len(live), len(declared)))
		for i := range trimmed {
			trimmed[i] = trim(live[i], declared[i])
		}
		return trimmed
	default:
		return live
	}
}
