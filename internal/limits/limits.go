// Package limits holds every bound on untrusted input. docs/operations.md lists them for users.
package limits

import (
	"fmt"
	"io"
	"time"
)

const (
	// ReviewBytes fits an update of the largest object that the API server accepts (3 MiB), old and new.
	ReviewBytes = 7 << 20
	// FileBytes bounds a manifest or policy file, and a YAML document once its aliases are expanded.
	FileBytes = 64 << 20
	// PulumiFileBytes bounds a preview or state file after decompression. These are read as streams.
	PulumiFileBytes = 1 << 30
	// PulumiResourceBytes bounds one step or resource of such a stream.
	PulumiResourceBytes = 16 << 20

	// Depth bounds nesting. The deepest real schemas, Stack CRDs, reach about 35.
	Depth = 200
	// Values bounds the values of one object or review, which cost far more memory than their text.
	Values = 400_000

	// RuleTime bounds one rule on one object. Reading facts counts only against the request's own deadline.
	RuleTime = 2 * time.Second
	// RuleMemory bounds how far the heap may grow while one rule runs on one object.
	RuleMemory = 96 << 20
	// PreviewRuleTime bounds one rule on a whole preview.
	PreviewRuleTime = time.Minute

	// RequestsInFlight bounds the reviews that one replica holds at once.
	RequestsInFlight = 1024
	// BytesInFlight bounds the reviews being judged at once; the others wait their turn.
	BytesInFlight = 8 << 20
	// MemoryInFlight does the same for what they take once decoded.
	MemoryInFlight = 64 << 20
	// ListMemory bounds what one live list of facts takes once decoded.
	ListMemory = 96 << 20
)

// Reader fails, instead of ending quietly, once more than its limit has been read.
type Reader struct {
	source      io.Reader
	what        string
	limit, left int64
}

// NewReader bounds source. The error calls what it reads what.
func NewReader(source io.Reader, what string, limit int64) *Reader {
	return &Reader{source: source, what: what, limit: limit, left: limit}
}

// Renew grants the whole limit again, for streams that are bounded piece by piece.
func (r *Reader) Renew() { r.left = r.limit }

func (r *Reader) Read(p []byte) (int, error) {
	n, err := r.source.Read(p[:min(int64(len(p)), max(r.left, 0)+1)])
	if r.left -= int64(n); r.left < 0 {
		return 0, TooLarge(r.what, r.limit)
	}
	return n, err
}

// TooLarge is the refusal of something past a size limit.
func TooLarge(what string, limit int64) error {
	return fmt.Errorf("%s is larger than the limit of %d MiB", what, limit>>20)
}
