//go:build !linux

package limits

import "errors"

func capMemory(uint64) error { return errors.ErrUnsupported }
