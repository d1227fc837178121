package report

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/pulwark/pulwark/internal/engine"
)

type jsonReport struct {
	Findings []jsonFinding `json:"findings"`
	Excepted []jsonFinding `json:"excepted,omitempty"`
	Losses   []string      `json:"losses,omitempty"`
	Notes    []string      `json:"notes,omitempty"`
	Estate   *jsonEstate   `json:"estate,omitempty"`
	Summary  summary       `json:"summary"`
}

type jsonFinding struct {
	Rule       string        `json:"rule"`
	Action     engine.Action `json:"action"`
	Subject    string        `json:"subject"`
	Field      string        `json:"field"`
	Message    string        `json:"message"`
	Fix        string        `json:"fix"`
	File       string        `json:"file"`
	Line       int           `json:"line"`
	ExceptedBy string        `json:"exceptedBy,omitempty"`
}

type jsonEstate struct {
	Cluster    string          `json:"cluster,omitempty"`
	Time       time.Time       `json:"time,omitzero"`
	Objects    []jsonObject    `json:"objects"`
	Armed      []jsonArmed     `json:"armed"`
	Exceptions []openException `json:"exceptions"`
}

type jsonObject struct {
	Subject string `json:"subject"`
	Level   Level  `json:"level"`
	Stack   string `json:"stack"`
}

type jsonArmed struct {
	Subject string   `json:"subject"`
	Level   Level    `json:"level"`
	Target  string   `json:"target"`
	Lacks   []string `json:"lacks"`
}

func writeJSON(w io.Writer, report Report) error {
	finding := func(f Finding) jsonFinding {
		return jsonFinding{f.Rule, f.Action, f.subject(), f.Field.String(), f.Message, f.Fix, f.File, f.Line, f.ExceptedBy}
	}
	out := jsonReport{
		Findings: convert(report.Findings, finding),
		Excepted: convert(report.Excepted, finding),
		Losses:   report.Losses,
		Notes:    report.Notes,
		Summary:  report.summary(),
	}
	if estate := report.Estate; estate != nil {
		out.Estate = &jsonEstate{
			Cluster: estate.Cluster,
			Time:    estate.Time.UTC().Truncate(time.Second),
			Objects: convert(estate.Objects, func(o Object) jsonObject { return jsonObject{o.Subject.String(), o.Level, o.Stack} }),
			Armed: convert(estate.Armed, func(s ArmedStack) jsonArmed {
				return jsonArmed{s.Subject.String(), s.Level, s.Target, append([]string{}, s.Lacks...)}
			}),
			Exceptions: estate.openExceptions(),
		}
	}
	return encodeJSON(w, out)
}

// encodeJSON also escapes what JSON allows bare but a terminal obeys, such as C1 controls.
func encodeJSON(w io.Writer, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	var out strings.Builder
	for _, r := range string(data) {
		if r == '\n' || unicode.IsGraphic(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	_, err = fmt.Fprintln(w, out.String())
	return err
}
