// Package guard keeps a fault in one format's code from costing more than one file.
package guard

import (
	"errors"
	"fmt"
)

// Call returns what run returns, and turns a panic into an error. The standard library's debug
// packages, for one, say that bad input may make them panic.
func Call[T any](run func() (T, error)) (result T, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = errors.Join(err, fmt.Errorf("its content stopped the reader (%v)", fault))
		}
	}()
	return run()
}
