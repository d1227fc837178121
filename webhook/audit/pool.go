package audit

import "sync"

// pool runs jobs on a few lasting goroutines. Rego recurses deeply, and a new goroutine for each
// object would spend a fifth of the time growing its stack.
type pool struct {
	jobs    chan func()
	workers sync.WaitGroup
}

// waitingJobs keeps the workers busy while the reader decodes.
const waitingJobs = 16

func newPool(workers int) *pool {
	p := &pool{jobs: make(chan func(), waitingJobs)}
	for range workers {
		p.workers.Go(func() {
			for job := range p.jobs {
				job()
			}
		})
	}
	return p
}

func (p *pool) run(job func()) { p.jobs <- job }

// finish returns when every job has.
func (p *pool) finish() {
	close(p.jobs)
	p.workers.Wait()
}
