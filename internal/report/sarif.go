package report

import (
	"cmp"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pulwark/pulwark/internal/engine"
)

// The parts of SARIF 2.1.0 that a report fills.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name  string      `json:"name"`
				Rules []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifRule struct {
		ID               string    `json:"id"`
		ShortDescription sarifText `json:"shortDescription"`
	}
	sarifInvocation struct {
		Successful    bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications,omitempty"`
	}
	sarifNotification struct {
		Level   string    `json:"level"`
		Message sarifText `json:"message"`
	}
	sarifResult struct {
		RuleID       string             `json:"ruleId"`
		RuleIndex    int                `json:"ruleIndex"`
		Level        string             `json:"level"`
		Message      sarifText          `json:"message"`
		Locations    []sarifLocation    `json:"locations,omitempty"`
		Suppressions []sarifSuppression `json:"suppressions,omitempty"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation,omitzero"`
		Logical []sarifName `json:"logicalLocations,omitempty"`
	}
	sarifName struct {
		Name string `json:"fullyQualifiedName"`
		Kind string `json:"kind"`
	}
	sarifSuppression struct {
		Kind          string `json:"kind"`
		Justification string `json:"justification"`
	}
)

var sarifLevels = map[engine.Action]string{engine.Deny: "error", engine.Warn: "warning", engine.Audit: "note"}

func writeSARIF(w io.Writer, report Report) error {
	findings := slices.Concat(report.Findings, report.Excepted)
	ids := slices.Compact(slices.Sorted(slices.Values(convert(findings, func(f Finding) string { return f.Rule }))))

	var run sarifRun
	run.Tool.Driver.Name = "Pulwark"
	run.Tool.Driver.Rules = convert(ids, func(id string) sarifRule { return sarifRule{id, sarifMessage(cmp.Or(report.Titles[id], id))} })
	run.Invocations = []sarifInvocation{{true, convert(report.Notes, func(note string) sarifNotification {
		return sarifNotification{"note", sarifMessage(note)}
	})}}
	run.Results = convert(findings, func(f Finding) sarifResult {
		index, _ := slices.BinarySearch(ids, f.Rule)
		result := sarifResult{RuleID: f.Rule, RuleIndex: index, Level: sarifLevels[f.Action], Message: sarifMessage(f.sentence()), Locations: sarifLocations(f)}
		if f.ExceptedBy != "" {
			result.Suppressions = []sarifSuppression{{"external", "excepted by " + Plain(f.ExceptedBy)}}
		}
		return result
	})
	return encodeJSON(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

// sarifMessage keeps a viewer from reading [text](target) as a link.
func sarifMessage(text string) sarifText {
	return sarifText{strings.ReplaceAll(Plain(text), "](", `\](`)}
}

func sarifLocations(f Finding) []sarifLocation {
	if f.File == "" && f.subject() == "" {
		return nil
	}
	var location sarifLocation
	if f.File != "" {
		uri := url.URL{Path: filepath.ToSlash(filepath.Clean(f.File))}
		if filepath.IsAbs(f.File) {
			uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
		}
		location.Physical.Artifact.URI, location.Physical.Region.StartLine = uri.String(), max(f.Line, 1)
	}
	if f.subject() != "" {
		location.Logical = []sarifName{{Plain(f.subject()), "resource"}}
	}
	return []sarifLocation{location}
}
