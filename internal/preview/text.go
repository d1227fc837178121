package preview

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json/jsontext"
	"io"
	"regexp"
	"sync"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pulwark/pulwark/internal/limits"
)

// HeadBytes is how much of a file Recognize needs.
const HeadBytes = 64 << 10

var (
	gzipMagic = []byte{0x1f, 0x8b}
	zstdMagic = []byte{0x28, 0xb5, 0x2f, 0xfd}

	humanPreview = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^(\x1b\[[\d;]*m)*(Previewing (update|destroy|refresh|import)|Updating|Destroying)( \(|:)`)
	})
	// What `2>&1` makes of a digest or of an event stream.
	jsonAfterText = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\n\{(\r?\n {4}"(config|steps|diagnostics)": |"sequence":)`)
	})
)

// Recognize reports whether text that starts with head is one of Pulumi's files. That includes
// those that Read refuses, since it can say why, and all compressed files.
func Recognize(head []byte) bool {
	if bytes.HasPrefix(head, gzipMagic) || bytes.HasPrefix(head, zstdMagic) {
		return true
	}
	if !startsObject(head) {
		return humanPreview().Match(head) || jsonAfterText().Match(head)
	}

	has := map[string]bool{}
	tokens := jsontext.NewDecoder(bytes.NewBuffer(head), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	cut := members(tokens, func(name string) error {
		has[name] = true
		return tokens.SkipValue()
	}) != nil
	mentions := func(text string) bool { return bytes.Contains(head, []byte(text)) }
	switch {
	case has["apiVersion"], has["kind"]:
		return false
	case has["steps"], has["diagnostics"]:
		return cut || has["changeSummary"] || has["duration"] || mentions("urn:pulumi:") || mentions(`"severity"`)
	case has["config"] && len(has) == 1:
		return cut // a digest whose configuration fills the head
	}
	return has["changeSummary"] || has["resourcePlans"] ||
		has["manifest"] && mentions(`"magic"`) ||
		has["sequence"] && has["timestamp"] ||
		has["version"] && (has["deployment"] || has["checkpoint"]) ||
		has["result"] && has["duration"]
}

func startsObject(head []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(head), []byte("{"))
}

// decode returns the UTF-8 text of a file that may be compressed, or redirected in PowerShell.
func decode(source io.Reader) (*bufio.Reader, error) {
	raw := bufio.NewReaderSize(source, HeadBytes)
	magic, _ := raw.Peek(len(zstdMagic)) // an error comes back with the next read
	var (
		plain io.Reader = raw
		err   error
	)
	switch {
	case bytes.HasPrefix(magic, gzipMagic):
		plain, err = gzip.NewReader(raw)
	case bytes.HasPrefix(magic, zstdMagic):
		// At a concurrency of one the decoder starts no goroutine, so there is nothing to close.
		plain, err = zstd.NewReader(raw, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(limits.FileBytes))
	}
	if err != nil {
		return nil, err
	}
	text := transform.NewReader(limits.NewReader(plain, "the file", limits.PulumiFileBytes), unicode.BOMOverride(transform.Nop))
	return bufio.NewReaderSize(text, HeadBytes), nil
}
