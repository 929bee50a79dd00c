package edge

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/symidx"
)

const unnamedUpload = "the body"

// An upload is the indexes that a request brought or that were made of its files.
type upload struct {
	indexes  []uploadedIndex
	warnings []string
}

type uploadedIndex struct {
	module *symtab.Object
	file   input.File
}

// serveUpload stores nothing unless every file is sound.
func (h *handler) serveUpload(w http.ResponseWriter, r *http.Request) error {
	files, err := h.readFiles(r, unnamedUpload)
	if err != nil {
		return err
	}
	var u upload
	if err := u.add(files, h.maxSymbolFile()); err != nil {
		return err
	}
	var stored, kept []string
	for _, index := range u.indexes {
		name := symidx.FileName(index.module)
		replaced, err := symidx.Offer(h.SharedStore.Slot(r.Context(), name), index.file)
		h.cache.forget(name)
		switch {
		case err != nil:
			return storeFailure(name, err)
		case replaced:
			stored = append(stored, name)
		default:
			kept = append(kept, name)
		}
	}
	writeJSON(w, http.StatusOK, struct {
		Stored   []string `json:"stored"`
		Kept     []string `json:"kept"`
		Warnings []string `json:"warnings"`
	}{stored, kept, u.warnings})
	return nil
}

func (u *upload) add(files []input.File, maxSymbolFile int64) error {
	var symbolFiles []input.File
	for _, f := range files {
		if head, _ := f.Head(); !symidx.Format.Sniff(head) { // Damage shows again when the file is read.
			symbolFiles = append(symbolFiles, f)
			continue
		}
		if err := u.addIndex(f); err != nil {
			return fmt.Errorf("%s looks like a symbol index, but cannot be used: %w", f.Name, err)
		}
	}
	if err := checkUnpacked(symbolFiles, maxSymbolFile, "run `symdrop index` on it, and upload the index"); err != nil {
		return err
	}
	if err := u.index(symbolFiles); err != nil {
		return err
	}
	if len(u.indexes) == 0 {
		return errors.New(strings.Join(append([]string{"The body holds nothing to index."}, u.warnings...), " "))
	}
	return nil
}

func (u *upload) addIndex(f input.File) error {
	f, err := f.Unpacked()
	if err != nil {
		return err
	}
	module, err := symidx.Verify(f)
	u.indexes = append(u.indexes, uploadedIndex{module, f})
	return err
}

func (u *upload) index(files []input.File) error {
	var damage error
	session := symbolicate.NewSession(symbolicate.Options{Damaged: func(name string, err error) {
		damage = fmt.Errorf("%s is damaged: %w. Send it again or, to keep what can be read, upload what `symdrop index` makes of it", name, err)
	}})
	if err := addSent(session, files, true); err != nil {
		return err
	}
	indexes, warnings := session.Indexes()
	u.warnings = warnings
	for _, index := range indexes {
		if len(index.IDs) == 0 && index.Files[0] == unnamedUpload {
			return errors.New("the file has no id, so it is stored under its name: add ?name=FILE_NAME")
		}
		var data bytes.Buffer
		warnings, err := index.Write(&data)
		if err := cmp.Or(damage, err); err != nil {
			return err
		}
		u.warnings = append(u.warnings, warnings...)
		if err := u.addIndex(input.Bytes(index.Name, data.Bytes())); err != nil {
			return err
		}
	}
	return nil
}
