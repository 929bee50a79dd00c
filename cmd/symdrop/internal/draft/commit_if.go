package draft

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"
)

// staleAfter is the age at which a lock is taken for that of a process that died. A live one holds it for milliseconds.
const staleAfter = 10 * time.Second

// CommitIf commits the draft if unchanged reports true, and no other CommitIf for the target comes between the two,
// in any process. If it reports false, the draft was not committed, and the caller may try a new one.
//
// Node has no file locks, and the native and the WebAssembly command must exclude each other, so the lock is a folder
// beside the target. A file in it names the holder's draft. Whoever takes a stale lock deletes that draft first,
// so a holder that was only suspended has nothing left to rename when it wakes.
func (f *File) CommitIf(unchanged func() (bool, error)) (committed bool, err error) {
	// The target is about to give way, so its replacement must outlast a power cut.
	if err := errors.Join(f.Sync(), f.Close()); err != nil {
		return false, err
	}
	lock := f.target + ".lock"
	if err := waitFor(lock); err != nil {
		return false, err
	}
	defer os.Remove(lock) // This fails, as it should, if another has taken the lock over.
	claim := filepath.Join(lock, filepath.Base(f.Name()))
	defer os.Remove(claim)
	if err = os.WriteFile(claim, nil, 0o666); err == nil {
		err = f.evictOthers(lock)
	}
	if err == nil {
		committed, err = unchanged()
	}
	if committed && err == nil {
		err = patiently(f.Commit)
	}
	if errors.Is(err, fs.ErrNotExist) { // Another has taken the lock over.
		return false, nil
	}
	return committed && err == nil, err
}

// waitFor returns when it has made the lock's folder, or found it stale.
func waitFor(lock string) error {
	for {
		if err := patiently(func() error { return os.Mkdir(lock, 0o777) }); !errors.Is(err, fs.ErrExist) {
			return err
		}
		if info, err := os.Lstat(lock); err == nil && time.Since(info.ModTime()).Abs() > staleAfter {
			return nil
		}
		time.Sleep(rand.N(20 * time.Millisecond))
	}
}

// evictOthers deletes every other draft that is named in the lock. Each writer lists the lock after it has
// named its own, so of any two, at least one sees the other.
func (f *File) evictOthers(lock string) error {
	claims, err := os.ReadDir(lock)
	for _, claim := range claims {
		other := filepath.Join(filepath.Dir(lock), claim.Name())
		if other == f.Name() || filepath.Ext(other) != ".part" {
			continue
		}
		if err := os.Remove(other); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		_ = os.Remove(filepath.Join(lock, claim.Name())) // Its owner may have been quicker.
	}
	return err
}

// patiently repeats a call that is denied, for a second. Windows denies a name while
// another process is reading the file or deleting the folder that has it.
func patiently(call func() error) error {
	for range 50 {
		if err := call(); !errors.Is(err, fs.ErrPermission) {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
	return call()
}
