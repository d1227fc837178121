package main

import (
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/pulwark/pulwark/webhook"
)

func newServeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the admission webhook",
		Args:  cobra.NoArgs,

		PersistentPreRun: func(*cobra.Command, []string) {}, // the server paces the collector itself
	}
	var options webhook.Options
	cluster, flags := addClusterFlags(command), command.Flags()
	flags.StringArrayVar(&options.PolicyPaths, "policy", nil, "policy files, reloaded when they change: a file or a folder `PATH`")
	flags.StringVar(&options.Host, "host", "", "the address to listen on (default all)")
	flags.IntVar(&options.Port, "port", 9443, "the port of the hooks")
	flags.StringVar(&options.MetricsAddress, "metrics-address", ":8080", "where /metrics is served")
	flags.StringVar(&options.HealthAddress, "health-address", ":8081", "where /healthz and /readyz are served")
	flags.StringVar(&options.Certificates.Namespace, "namespace", "pulwark", "the namespace that Pulwark is installed in")
	flags.StringVar(&options.Certificates.Name, "name", "pulwark", "the name of the Service, the webhook configurations and the Lease")
	flags.StringVar(&options.Certificates.Secret, "cert-secret", "pulwark-tls", "the Secret that holds the certificate")
	certificateMode := addChoice(command, "cert-mode", "", "self", "who writes that Secret", "self", "external")
	flags.DurationVar(&options.ShutdownDelay, "shutdown-delay", 5*time.Second, "how long to go on serving after a signal to stop")
	flags.DurationVar(&options.AuditInterval, "audit-interval", 5*time.Minute, "the longest time between audits; 0 switches them off")
	addMaxExceptionFlag(command, &options.MaxExceptionDuration)

	command.RunE = func(command *cobra.Command, _ []string) error {
		logger := slog.New(slog.NewJSONHandler(command.ErrOrStderr(), nil))
		slog.SetDefault(logger)
		klog.SetSlogLogger(logger)
		ctrllog.SetLogger(logr.FromSlogHandler(logger.Handler()))

		config, err := cluster.config()
		if err != nil {
			return err
		}
		options.Certificates.SelfManaged = certificateMode.value == "self"
		stop, release := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
		defer release()
		return webhook.Serve(stop, config, options)
	}
	return command
}
