package cluster

import (
	"context"
	"fmt"
	"testing"
	"time"
)

// patience bounds every wait. It is long because only a failing run spends it.
const patience = 3 * time.Minute

// Wait polls until the condition returns nil. If it never does, the error holds its last answer.
func Wait(ctx context.Context, condition func() error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		err := condition()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", context.Cause(ctx), err)
		case <-time.After(pause):
		}
	}
}

// Eventually fails the test unless the condition comes to return nil.
func Eventually(t testing.TB, condition func() error) {
	t.Helper()
	Must(t, Wait(t.Context(), condition))
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// every calls the function at an interval until the context ends.
func every(ctx context.Context, interval time.Duration, do func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
			do()
		}
	}
}
