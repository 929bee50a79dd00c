package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readAddresses hands the addresses on stdin to answer in batches. A batch ends when the writer
// pauses, so a file is looked up in one pass, and a program that waits for each answer gets it.
func readAddresses(stdin io.Reader, answer func([]uint64) error) error {
	const (
		pause        = 10 * time.Millisecond
		largestBatch = 1 << 20
	)
	addresses := make(chan uint64, 1<<14)
	var readErr error
	go func() {
		defer close(addresses)
		readErr = scanAddresses(stdin, addresses)
	}()
	timer := time.NewTimer(pause)
	for first := range addresses {
		batch := []uint64{first}
		for waiting := true; waiting && len(batch) < largestBatch; {
			timer.Reset(pause)
			select {
			case addr, open := <-addresses:
				if waiting = open; open {
					batch = append(batch, addr)
				}
			case <-timer.C:
				waiting = len(addresses) > 0
			}
		}
		if err := answer(batch); err != nil {
			return err
		}
	}
	return readErr
}

func scanAddresses(stdin io.Reader, addresses chan<- uint64) error {
	lines := bufio.NewScanner(transform.NewReader(stdin, unicode.BOMOverride(transform.Nop)))
	for number := 1; lines.Scan(); number++ {
		if strings.TrimSpace(lines.Text()) == "" {
			continue
		}
		addr, err := parseAddress(lines.Text())
		if err != nil {
			return fmt.Errorf("stdin, line %d: %w", number, err)
		}
		addresses <- addr
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errors.New("stdin has a line too long to be an address: give one address per line")
	}
	return lines.Err()
}
