// Command testprovider is a real Pulumi provider for tests. Built as
// pulumi-resource-folder, it manages files in a folder and misbehaves on
// request; package cloud is how tests reach that folder.
package main

import (
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
)

// hangArgument makes the program the child of a Read that hangs.
const hangArgument = "--hang"

// hangLimit ends what hangs, should a failed test leave it behind.
const hangLimit = 10 * time.Minute

// hanging keeps the provider from tidying itself away, which is then for the code under test to do.
var hanging atomic.Bool

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "this is a Pulumi plugin, and is started by the Pulumi CLI")
		os.Exit(1)
	}
	last := os.Args[len(os.Args)-1]
	if last == hangArgument {
		<-time.After(hangLimit)
		return
	}

	parent := os.Getppid()
	handle, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{
		Init: func(server *grpc.Server) error {
			pulumirpc.RegisterResourceProviderServer(server, &provider{engineAddress: last})
			return nil
		},
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println(handle.Port)

	for range time.Tick(time.Second) {
		if os.Getppid() != parent && !hanging.Load() {
			return
		}
	}
}
