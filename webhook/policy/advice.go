package policy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/webhook/facts"
)

// advise finds, by source, the users' rules that would never run or could never read their facts.
// Of an API that does not answer it says nothing.
func advise(ctx context.Context, cluster *facts.Client, rules *engine.Engine) map[string][]string {
	advice := map[string][]string{}
	served := map[string]bool{}
	for _, rule := range rules.Rules() {
		if rule.BuiltIn() {
			continue
		}
		note := func(format string, arguments ...any) {
			advice[rule.Source] = append(advice[rule.Source], "rule "+rule.ID+" "+fmt.Sprintf(format, arguments...))
		}
		for _, match := range rule.Match {
			for _, pattern := range match.Resources {
				name, _, _ := strings.Cut(pattern, "/")
				if _, asked := served[name]; !asked && !strings.HasPrefix(name, "*") {
					_, found, err := cluster.Resolve(ctx, name)
					served[name] = found || err != nil
				}
				if why := neverDelivered(match, pattern); why != "" {
					note("matches %s, which the hooks never deliver: %s", pattern, why)
				} else if found, asked := served[name]; asked && !found {
					note("matches %s, which this cluster does not serve, so the hooks never deliver it", name)
				}
			}
		}
		for _, resource := range slices.DeleteFunc(append([]string{rule.Index}, rule.Reads...), func(name string) bool { return name == "" }) {
			if readable, err := cluster.Readable(ctx, resource); err == nil && !readable {
				note("reads %s, which Pulwark may not read or the cluster does not serve: see the chart's value read", resource)
			}
		}
	}
	return advice
}

func neverDelivered(match engine.Match, pattern string) string {
	name, subresource, _ := strings.Cut(pattern, "/")
	switch {
	case strings.HasSuffix(name, "webhookconfigurations.admissionregistration.k8s.io"):
		return "the API server sends no webhook configuration to a webhook"
	case strings.HasSuffix(name, ".pulwark.dev") && match.By == "":
		return "rules see Policies and Exceptions only when a Stack's run writes them"
	case match.By == "" && (subresource != "" && subresource != "*" || slices.Equal(match.Operations, []string{engine.Connect})):
		return "subresources arrive only from a Stack's run; add by: run"
	case name == "nodes" || name == "events" || name == "events.events.k8s.io" || name == "leases.coordination.k8s.io":
		return "only Pulumi's writes arrive, and these are the cluster's own"
	}
	return ""
}
