// Command gcoslurm-exporter polls slurmrestd, and serves the replica count that each node set needs
// as a Prometheus gauge. The values that gcoslurm renders deploy it when autoscaling.exporter.image is set.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// serverTimeout bounds each request to the exporter, and its shutdown.
const serverTimeout = 10 * time.Second

type options struct {
	listenAddress         string
	pollInterval, timeout time.Duration
	source                source
}

func main() {
	o, err := parseOptions(os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	} else if err != nil {
		os.Exit(2)
	}
	listener, err := net.Listen("tcp", o.listenAddress)
	if err == nil {
		ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
		err = runExporter(ctx, o, listener)
		stop()
	}
	if err != nil {
		slog.Error("serving the metrics failed", "error", err)
		os.Exit(1)
	}
}

// parseOptions prints the error that it returns.
func parseOptions(args []string, stderr io.Writer) (o options, err error) {
	flags := flag.NewFlagSet("gcoslurm-exporter", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.StringVar(&o.source.url, "url", "", "the `URL` of slurmrestd (required)")
	flags.StringVar(&o.source.specPath, "spec", "", "the `file` with the cluster's description, from the rendered ConfigMap (required)")
	flags.StringVar(&o.source.tokenPath, "token", "", "the `file` with a Slurm JWT (required)")
	flags.StringVar(&o.source.operator, "require-operator", "", "serve no demand unless this `user`, the token's, is an operator in slurmdbd")
	flags.IntVar(&o.source.maxJobCount, "max-jobs", 0, "serve no demand above this `count` of job records, to protect slurmrestd's memory (0 is no limit)")
	flags.StringVar(&o.listenAddress, "listen", "127.0.0.1:8080", "the `address` that serves /metrics and /healthz")
	flags.DurationVar(&o.pollInterval, "interval", 5*time.Second, "the delay between polls")
	flags.DurationVar(&o.timeout, "timeout", 30*time.Second, "the timeout of one poll")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	switch {
	case flags.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case o.source.url == "" || o.source.specPath == "" || o.source.tokenPath == "":
		err = errors.New("-url, -spec and -token are required")
	case o.pollInterval <= 0 || o.timeout <= 0:
		err = fmt.Errorf("-interval (%s) and -timeout (%s) must be positive", o.pollInterval, o.timeout)
	default:
		return o, nil
	}
	_, _ = fmt.Fprintln(stderr, err)
	flags.Usage()
	return o, err
}

// runExporter polls and serves until ctx is cancelled, and then waits for open requests.
func runExporter(ctx context.Context, o options, listener net.Listener) error {
	// The next poll has succeeded or failed by this age, unless it is blocked.
	collector := &demandCollector{maxAge: o.pollInterval + o.timeout}
	server := &http.Server{Handler: newHandler(collector), ReadTimeout: serverTimeout, WriteTimeout: serverTimeout, IdleTimeout: 2 * time.Minute}

	ctx, cancel := context.WithCancel(ctx)
	var tasks sync.WaitGroup
	var shutdownErr error
	tasks.Go(func() { pollUntilCancelled(ctx, o, collector) })
	tasks.Go(func() {
		<-ctx.Done()
		shutdownCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), serverTimeout)
		defer cancel()
		shutdownErr = server.Shutdown(shutdownCtx)
	})
	err := server.Serve(listener)
	cancel()
	tasks.Wait()
	if errors.Is(err, http.ErrServerClosed) {
		return shutdownErr
	}
	return err
}

func pollUntilCancelled(ctx context.Context, o options, collector *demandCollector) {
	for {
		pollCtx, cancel := context.WithTimeout(ctx, o.timeout)
		nodeSets, err := o.source.computeDemand(pollCtx)
		cancel()
		if err == nil {
			collector.recordSuccess(nodeSets)
		} else if ctx.Err() == nil {
			slog.Error("polling failed, so no demand is served", "error", err)
			collector.recordFailure()
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(o.pollInterval):
		}
	}
}
