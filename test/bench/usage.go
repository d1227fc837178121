package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// cpuTime is the user and system time of a process.
func cpuTime(pid int) (time.Duration, error) {
	const tick, userField, systemField = 10 * time.Millisecond, 11, 12 // counted from after the name
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	user, userErr := strconv.Atoi(fields[userField])
	system, systemErr := strconv.Atoi(fields[systemField])
	return time.Duration(user+system) * tick, errors.Join(userErr, systemErr)
}

// memory is in megabytes. The anonymous part leaves out the pages of the program's own file.
type memory struct{ resident, anonymous, peak float64 }

func memoryOf(pid int) (memory, error) {
	var problems []error
	read := func(key string) float64 {
		text, readErr := procValue(fmt.Sprintf("/proc/%d/status", pid), key)
		kibibytes, err := strconv.ParseFloat(strings.TrimSuffix(text, " kB"), 64)
		problems = append(problems, readErr, err)
		return kibibytes * 1024 / 1e6
	}
	m := memory{resident: read("VmRSS"), anonymous: read("RssAnon"), peak: read("VmHWM")}
	return m, errors.Join(problems...)
}

func procValue(file, key string) (string, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(text)) {
		if name, value, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == key {
			return strings.TrimSpace(value), nil
		}
	}
	return "", fmt.Errorf("%s has no %s", file, key)
}

func hardware() string {
	processor, err := procValue("/proc/cpuinfo", "model name")
	if err != nil {
		processor = "an unnamed processor"
	}
	return fmt.Sprintf("%d cores of %s, %s/%s, %s", runtime.NumCPU(), processor, runtime.GOOS, runtime.GOARCH, runtime.Version())
}

// idle lets time pass with no request, as a measure of idle memory needs.
func idle(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(duration):
		return nil
	}
}
