package preview

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/limits"
)

// file gathers what one pass over any of Pulumi's files finds. Its members tell which file it
// is, in whatever order they come.
type file struct {
	tokens  *jsontext.Decoder
	piece   *limits.Reader // renewed for each step, event and resource
	failure error
	format  Format
	version int

	// Until the file ends, only the backlog's jobs touch what these hold.
	backlog backlog
	values  values
	run     run
	plan    plan
	state   *State
}

func readFile(source io.Reader) (*file, error) {
	text, err := decode(source)
	if err != nil {
		return nil, explain(err)
	}
	head, err := text.Peek(HeadBytes)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, explain(err)
	case startsObject(head):
	case len(bytes.TrimSpace(head)) == 0:
		return nil, errors.New("the input is empty: the command that should have written it may have failed")
	case jsonAfterText().Match(head):
		return nil, errors.New("other text comes before Pulumi's JSON: keep standard error out of the file (no 2>&1)")
	case humanPreview().Match(head):
		return nil, errors.New("this is Pulumi's human-readable output, which leaves out what the rules need: run `pulumi preview --json`")
	default:
		return nil, errors.New("this is not one of Pulumi's JSON files")
	}

	f := &file{piece: limits.NewReader(text, "one step or resource", limits.PulumiResourceBytes)}
	f.values.known = map[string]value{}
	f.tokens = jsontext.NewDecoder(f, jsontext.AllowInvalidUTF8(true),
		json.WithUnmarshalers(json.JoinUnmarshalers(json.UnmarshalFromFunc(f.properties), json.UnmarshalFromFunc(f.outputs))))
	err = f.readValues()
	if err = cmp.Or(f.backlog.finish(), f.failure, err); err != nil {
		return nil, explain(err)
	}
	return f, nil
}

// Read feeds the decoder, which would report a failure to read as one of syntax.
func (f *file) Read(p []byte) (int, error) {
	n, err := f.piece.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		f.failure = err
	}
	return n, err
}

// readValues reads one object or, of an event stream, one for each event.
func (f *file) readValues() error {
	for more := true; more; more = f.format == Events && f.tokens.PeekKind() == '{' {
		if err := members(f.tokens, f.member); err != nil {
			return err
		}
	}
	if _, err := f.tokens.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("more text follows Pulumi's JSON: give each preview a file of its own, and keep standard error out of it")
	}
	return nil
}

func (f *file) member(name string) error {
	f.piece.Renew()
	switch name {
	case "steps":
		return f.as(Digest, func() error { return f.each(f.run.addDigestStep) })
	case "diagnostics":
		return f.as(Digest, func() error { return f.each(f.run.addDiagnostic) })
	case "changeSummary":
		return f.as(Digest, func() error { return f.one(f.run.addChangeSummary) })
	case "duration": // all that the digest of an empty stack's destroy holds
		return f.as(Digest, func() error { return f.one(f.run.addDuration) })
	case "result":
		return errors.New("this is the summary that `--output json` prints, which leaves out what the rules need: run `pulumi preview --json`")

	case "sequence":
		return f.as(Events, f.tokens.SkipValue)
	case "resourcePreEvent":
		return f.as(Events, func() error { return f.one(f.run.addEvent) })
	case "diagnosticEvent":
		return f.as(Events, func() error { return f.one(f.run.addDiagnostic) })
	case "summaryEvent":
		return f.as(Events, func() error { return f.one(f.run.addSummary) })
	case "resOpFailedEvent", "errorEvent":
		return f.as(Events, func() error { return f.one(f.run.addFailure) })

	case "manifest":
		return f.as(Plan, f.tokens.SkipValue)
	case "resourcePlans":
		return f.as(Plan, f.readPlans)

	case "version":
		return json.UnmarshalDecode(f.tokens, &f.version)
	case "deployment", "checkpoint":
		f.state = &State{}
		return members(f.tokens, f.stateMember)
	case "resources":
		return errors.New("this is a bare list of resources: use the whole output of `pulumi stack export`")
	}
	return skip(f.tokens)
}

// as reads a member that only one format has.
func (f *file) as(format Format, read func() error) error {
	if f.format != "" && f.format != format {
		return fmt.Errorf("the file mixes two of Pulumi's formats, %s and %s", f.format, format)
	}
	f.format = format
	return read()
}

// one decodes the next value, which use gets in its turn.
func (f *file) one[T any](use func(*T) error) error {
	f.piece.Renew()
	var value T
	if err := json.UnmarshalDecode(f.tokens, &value); err != nil {
		return err
	}
	f.backlog.add(func() error { return use(&value) })
	return f.backlog.startIfFull()
}

// properties leaves it to the backlog to build them, which costs as much as all the rest of reading.
func (f *file) properties(tokens *jsontext.Decoder, into *document.Object) error {
	text, err := tokens.ReadValue()
	if err != nil {
		return err
	}
	kept := f.backlog.keep(text)
	f.backlog.add(func() (err error) {
		*into, err = f.values.object(kept)
		return err
	})
	return nil
}

// each streams an array through use.
func (f *file) each[T any](use func(*T) error) error {
	return within(f.tokens, '[', ']', func() error { return f.one(use) })
}

// members streams an object. read must consume the value.
func members(tokens *jsontext.Decoder, read func(name string) error) error {
	return within(tokens, '{', '}', func() error {
		name, err := tokens.ReadToken()
		if err != nil {
			return err
		}
		return read(name.String())
	})
}

// within calls read until an array or object ends. Null counts as an empty one.
func within(tokens *jsontext.Decoder, start, end jsontext.Kind, read func() error) error {
	token, err := tokens.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	if token.Kind() != start {
		return &json.SemanticError{JSONPointer: tokens.StackPointer()}
	}
	for tokens.PeekKind() != end {
		if err := read(); err != nil {
			return err
		}
	}
	_, err = tokens.ReadToken()
	return err
}

// explain rewords the decoder's errors, which speak of Go types and may quote a secret.
func explain(err error) error {
	var (
		semantic *json.SemanticError
		syntax   *jsontext.SyntacticError
	)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return errors.New("the file is cut short: its JSON does not end")
	case errors.Is(err, jsontext.ErrDuplicateName) && errors.As(err, &syntax):
		return fmt.Errorf("the JSON repeats a key near byte %d", syntax.ByteOffset)
	case errors.As(err, &syntax) && strings.Count(string(syntax.JSONPointer), "/") > limits.Depth:
		return errTooDeep
	case errors.As(err, &syntax):
		return fmt.Errorf("the JSON is malformed near byte %d", syntax.ByteOffset)
	case errors.As(err, &semantic):
		return fmt.Errorf("%.200q does not hold what Pulumi writes there", semantic.JSONPointer)
	}
	return err
}
