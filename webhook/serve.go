// Package webhook puts together what runs in a cluster.
package webhook

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	ctrlwebhook "sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/collector"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/webhook/admission"
	"github.com/pulwark/pulwark/webhook/audit"
	"github.com/pulwark/pulwark/webhook/certs"
	"github.com/pulwark/pulwark/webhook/events"
	"github.com/pulwark/pulwark/webhook/exceptions"
	"github.com/pulwark/pulwark/webhook/facts"
	"github.com/pulwark/pulwark/webhook/metrics"
	"github.com/pulwark/pulwark/webhook/policy"
)

// Options configure one replica.
type Options struct {
	PolicyPaths                   []string
	Host                          string
	Port                          int
	MetricsAddress, HealthAddress string
	// Certificates also names the namespace, and the Service, the webhook configurations and the Lease.
	Certificates                                       certs.Options
	ShutdownDelay, AuditInterval, MaxExceptionDuration time.Duration
}

// Serve runs the webhook until stop ends, and then for the shutdown delay: the API server
// goes on calling a pod for a moment after it is told to stop.
func Serve(stop context.Context, config *rest.Config, options Options) error {
	ctx, cancel := context.WithCancel(context.WithoutCancel(stop))
	defer cancel()

	config = rest.CopyConfig(config)
	config.DisableCompression = true // the API server is near, and gzip would cost it more than it saves

	files, builtIn, err := policy.LoadFiles(options.PolicyPaths, options.MaxExceptionDuration)
	if err != nil {
		return err
	}
	clients, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	live, err := facts.NewClient(config)
	if err != nil {
		return err
	}
	audited, err := audit.Connect(config)
	if err != nil {
		return err
	}
	certificates := certs.New(clients, options.Certificates)
	mux := http.NewServeMux()
	mgr, err := newManager(config, options, certificates, mux)
	if err != nil {
		return err
	}

	counts := metrics.New(ctrlmetrics.Registry, func() float64 { return float64(max(certificates.Expiry().Unix(), 0)) })
	loader := &policy.Loader{Files: files, Client: mgr.GetClient(), Metrics: counts}
	keeper := &exceptions.Keeper{Client: mgr.GetClient(), Engine: loader.Engine, Open: counts.OpenExceptions}
	auditor := &audit.Keeper{
		Cluster: audited, Install: audit.Install{Namespace: options.Certificates.Namespace, Name: options.Certificates.Name},
		Interval: options.AuditInterval, Engine: loader.Engine, Registry: ctrlmetrics.Registry,
	}
	cache := facts.NewCache(ctx, live, builtIn.Redact, func(resource facts.Resource) {
		auditor.Changed()
		switch resource.String() {
		case policy.Resource:
			loader.Changed()
		case engine.ExceptionResource:
			keeper.Changed()
		}
	})
	loader.Facts, keeper.Facts, auditor.Cache = cache, cache, cache
	loader.Swapped = func() {
		keeper.Changed()
		auditor.Changed()
	}
	recorder := events.New(clients.CoreV1(), cache)

	server, judge := admission.NewServer(counts, recorder, slog.Default()), hooks{loader, cache, options.MaxExceptionDuration}
	mux.Handle("/validate", server.Handler("validate", judge.validate))
	mux.Handle("/mutate", server.Handler("mutate", judge.mutate))

	ready := func(*http.Request) error {
		if loader.Engine() == nil {
			return errNotReady
		}
		return errors.Join(stop.Err(), certificates.Ready())
	}
	if err := errors.Join(
		mgr.Add(manager.RunnableFunc(collector.PaceServer)), mgr.Add(certificates), mgr.Add(loader), mgr.Add(keeper), mgr.Add(recorder), mgr.Add(auditor),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("loaded", ready),
		mgr.AddReadyzCheck("listening", mgr.GetWebhookServer().StartedChecker()),
	); err != nil {
		return err
	}
	context.AfterFunc(stop, func() {
		server.Drain()
		time.AfterFunc(options.ShutdownDelay, cancel)
	})
	return mgr.Start(ctx)
}

// newManager elects no leader: a manager that loses its Lease exits, and every replica must
// outlive an outage of the API server.
func newManager(config *rest.Config, options Options, certificates *certs.Keeper, mux *http.ServeMux) (manager.Manager, error) {
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	return manager.New(config, manager.Options{
		Scheme:                 scheme,
		HealthProbeBindAddress: options.HealthAddress,
		Metrics:                metricsserver.Options{BindAddress: options.MetricsAddress},
		WebhookServer: ctrlwebhook.NewServer(ctrlwebhook.Options{
			Host: options.Host, Port: options.Port, WebhookMux: mux,
			TLSOpts: []func(*tls.Config){func(c *tls.Config) { c.GetCertificate, c.MinVersion = certificates.GetCertificate, tls.VersionTLS12 }},
		}),
	})
}
