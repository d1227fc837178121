package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"sync/atomic"
	"time"
)

// serials numbers the requests of a whole run.
var serials atomic.Int64

// A connection sends one review over and over, each time with a new serial number.
// It shares the cores with the server, so it speaks HTTP/1.1 itself and reuses its buffers.
type connection struct {
	net.Conn

	reader          *bufio.Reader
	request, answer []byte
	places          []int // of the serial number in the request
	// needed is what the answer must hold. The first entry is the uid, which ends in the serial number.
	needed [][]byte
}

func connect(ctx context.Context, s *server, r review) (*connection, error) {
	conn, err := (&tls.Dialer{Config: s.trust}).DialContext(ctx, "tcp", s.address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.name, err)
	}
	const head = "POST %s HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nAccept: application/json\r\nContent-Length: %d\r\n\r\n"
	c := &connection{
		Conn:    conn,
		reader:  bufio.NewReader(conn),
		request: append(fmt.Appendf(nil, head, s.path, s.address, len(r.body)), r.body...),
		needed:  [][]byte{[]byte(uid + serial), fmt.Appendf(nil, `"allowed":%t`, r.deniedBy == "")},
	}
	if r.deniedBy != "" {
		c.needed = append(c.needed, []byte("["+r.deniedBy+"] "))
	}
	if r.patched {
		c.needed = append(c.needed, []byte(`"patchType":"JSONPatch"`))
	}
	for at := 0; ; at += len(serial) {
		ahead := bytes.Index(c.request[at:], []byte(serial))
		if ahead < 0 {
			return c, nil
		}
		at += ahead
		c.places = append(c.places, at)
	}
}

// exchange sends the next request, and checks the verdict.
func (c *connection) exchange() error {
	const smallest = 100_000_000_000 // of the numbers as long as serial
	number := strconv.AppendInt(c.needed[0][:len(uid)], smallest+serials.Add(1), 10)[len(uid):]
	for _, at := range c.places {
		copy(c.request[at:], number)
	}
	if _, err := c.Write(c.request); err != nil {
		return err
	}
	if err := c.readAnswer(); err != nil {
		return err
	}
	for _, text := range c.needed {
		if !bytes.Contains(c.answer, text) {
			return fmt.Errorf("the answer lacks %s: %s", text, c.answer)
		}
	}
	return nil
}

func (c *connection) readAnswer() error {
	length := -1
	for {
		line, err := c.reader.ReadSlice('\n')
		if err != nil {
			return err
		}
		if line = bytes.TrimSpace(line); len(line) == 0 {
			break
		}
		if digits, ok := bytes.CutPrefix(line, []byte("Content-Length: ")); ok {
			if length, err = strconv.Atoi(string(digits)); err != nil {
				return err
			}
		}
	}
	if length < 0 {
		return errors.New("the answer has no Content-Length")
	}
	c.answer = slices.Grow(c.answer[:0], length)[:length]
	_, err := io.ReadFull(c.reader, c.answer)
	return err
}

// repeat sends requests until the time is up, at least one, and returns how long each took.
func (c *connection) repeat(until time.Time) ([]time.Duration, error) {
	if err := c.SetDeadline(until.Add(time.Minute)); err != nil {
		return nil, err
	}
	var latencies []time.Duration
	for began := time.Now(); len(latencies) == 0 || began.Before(until); {
		if err := c.exchange(); err != nil {
			return nil, err
		}
		ended := time.Now()
		latencies, began = append(latencies, ended.Sub(began)), ended
	}
	return latencies, nil
}

// ask sends one review on a connection of its own, checks the verdict, and returns the answer.
func (s *server) ask(ctx context.Context, r review) ([]byte, error) {
	c, err := connect(ctx, s, r)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	if _, err := c.repeat(time.Now()); err != nil {
		return nil, fmt.Errorf("%s, %s: %w", s.name, r.name, err)
	}
	return c.answer, nil
}
