package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"golang.org/x/term"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/klog/v2"

	"github.com/pulwark/pulwark/webhook/audit"
)

func newAuditCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "audit",
		Short: "Judge what a cluster holds now",
		Long: `Judge each stored object that admission would see, and list what is protected, guarded, disposable or armed.
It only reads, and works before Pulwark is installed. Once it is, the chart's values and the cluster's
Policies and Exceptions apply.

Exit codes: 0 nothing denied, 1 denied, 2 could not judge everything.`,
		Example: `  pulwark audit
  pulwark audit --profile restricted -n shop
  pulwark audit -o html > audit.html`,
		Args: cobra.NoArgs,
	}
	auditor := audit.Auditor{Workers: runtime.GOMAXPROCS(0)}
	policy, format, cluster := addPolicyFlags(command), addOutputFlag(command), addClusterFlags(command)
	command.Flags().StringVarP(&auditor.Namespace, "namespace", "n", "", "judge only this namespace (default all)")

	command.RunE = func(command *cobra.Command, _ []string) error {
		klog.SetLogger(logr.Discard()) // what goes wrong is in the notes or the error
		if auditor.Namespace != "" && len(validation.IsDNS1123Label(auditor.Namespace)) > 0 {
			return fmt.Errorf("%q cannot be the name of a namespace", auditor.Namespace)
		}
		files, err := policy.sources()
		if err != nil {
			return err
		}
		config, err := cluster.config()
		if err != nil {
			return err
		}
		config.Timeout = time.Minute
		if auditor.Home, _, err = cluster.Namespace(); err != nil {
			return err
		}
		if auditor.Cluster, err = audit.Connect(config); err != nil {
			return err
		}
		settings, err := auditor.Cluster.Settings(command.Context(), files, policy.profile.value)
		if err != nil {
			return err
		}
		auditor.Engine, auditor.Install = settings.Engine, settings.Install

		line := progressLine{to: io.Discard}
		if term.IsTerminal(int(os.Stderr.Fd())) {
			line.to = os.Stderr
		}
		auditor.Progress = line.show
		outcome, err := auditor.Run(command.Context())
		if line.clear(); err != nil {
			return err
		}
		outcome.Notes, outcome.Gaps = append(settings.Notes, outcome.Notes...), append(settings.Gaps, outcome.Gaps...)
		if err := writeReport(command, format, outcome.Report(withoutCredentials(config.Host))); err != nil || len(outcome.Gaps) == 0 {
			return err
		}
		return errors.New("the audit is incomplete:\n" + strings.Join(outcome.Gaps, "\n"))
	}
	return command
}

func withoutCredentials(address string) string { return address[strings.LastIndex(address, "@")+1:] }

// progressLine rewrites one line of a terminal.
type progressLine struct {
	to    io.Writer
	shown time.Time
}

func (p *progressLine) show(resource string, checked int) {
	if time.Since(p.shown) > 100*time.Millisecond {
		fmt.Fprintf(p.to, "\r\x1b[K%d checked, now at %.50s", checked, resource)
		p.shown = time.Now()
	}
}

func (p *progressLine) clear() { fmt.Fprint(p.to, "\r\x1b[K") }
