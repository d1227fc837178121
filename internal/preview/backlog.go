package preview

import (
	"cmp"

	"golang.org/x/sync/errgroup"
)

// backlog does jobs in their order on a second core, a batch at a time, while the first reads on.
type backlog struct {
	jobs    []func() error
	running errgroup.Group

	// The text that the next batch and the running one work on. The two buffers take turns.
	text, inUse []byte
}

// A batch is full at either size: enough to be worth waking a core for.
const (
	batchJobs  = 512
	batchBytes = 256 << 10
)

func (b *backlog) add(job func() error) { b.jobs = append(b.jobs, job) }

// keep returns a copy of text that lasts until the next job has run.
func (b *backlog) keep(text []byte) []byte {
	b.text = append(b.text, text...)
	return b.text[len(b.text)-len(text):]
}

// startIfFull returns the error of an earlier job, after which no other runs.
func (b *backlog) startIfFull() error {
	if len(b.jobs) < batchJobs && len(b.text) < batchBytes {
		return nil
	}
	return b.start()
}

func (b *backlog) finish() error { return cmp.Or(b.start(), b.running.Wait()) }

func (b *backlog) start() error {
	if err := b.running.Wait(); err != nil {
		return err
	}
	jobs := b.jobs
	b.jobs, b.text, b.inUse = nil, b.inUse[:0], b.text
	b.running.Go(func() error {
		for _, job := range jobs {
			if err := job(); err != nil {
				return err
			}
		}
		return nil
	})
	return nil
}
