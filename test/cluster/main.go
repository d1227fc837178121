package cluster

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// Main is the body of a command that runs a cluster for a person. The context ends on Ctrl-C, or when
// the parent does, as a killed make cannot pass the signal on. Each step is printed as it begins.
func Main(run func(context.Context, Options) error) {
	ctx, interrupt := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	parent, start := os.Getppid(), time.Now()
	go every(ctx, time.Second, func() {
		if os.Getppid() != parent {
			interrupt()
		}
	})
	err := run(ctx, Options{Progress: func(step string) {
		fmt.Printf("[%3.0fs] %s\n", time.Since(start).Seconds(), step)
	}})
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
