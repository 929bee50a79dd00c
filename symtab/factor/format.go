// Package factor names the code that the Factor virtual machine compiles into anonymous memory.
// The names come from an image, which is a dump of the data and code heaps, or from a word table.
package factor

import (
	"sync"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// ImageFormat reads an image, on its own or at the end of an executable.
// The Table that its Object opens takes offsets in the code heap.
var ImageFormat = symtab.Format{
	Name:  imageFormatName,
	Sniff: sniffImage,
	Read:  readImage,
	Settings: []input.Setting{{
		Name: baseSetting,
		Help: "Where the code heap was loaded, in hex. Without it, a word table or the recording's mappings tell.",
	}},
}

// WordsFormat reads a word table: the run-time bounds and the name of each word.
var WordsFormat = symtab.Format{Name: wordsFormatName, Sniff: sniffWords, Read: readWords}

const (
	baseSetting     = "code-base"
	imageFormatName = "Factor image"
	wordsFormatName = "Factor word table"
	// moduleName is what the code heap is called among a profile's modules.
	moduleName = "Factor code heap"
)

func readImage(f input.File) ([]*symtab.Object, error) {
	h, err := findHeader(f)
	if err != nil {
		return nil, err
	}
	load := sync.OnceValue(func() *image { return loadImage(f, h) })
	return []*symtab.Object{{
		Detail: symtab.Functions,
		Open: func(companions symtab.Companions) (symtab.Table, error) {
			load().noteDamage(companions.Note)
			return load().table(0, 0), nil
		},
		Attach:   func(run symtab.Run) ([]symtab.Placement, error) { return attachImage(run, h, load) },
		Describe: func() (symtab.Description, error) { return load().describe() },
	}}, nil
}

func readWords(f input.File) ([]*symtab.Object, error) {
	load := sync.OnceValue(func() *wordTable { return loadWords(f) })
	return []*symtab.Object{{
		Detail: symtab.Functions,
		Open: func(companions symtab.Companions) (symtab.Table, error) {
			load().noteDamage(companions.Note)
			return load().index, nil
		},
		Attach: func(run symtab.Run) ([]symtab.Placement, error) { return load().attach(run), nil },
		Describe: func() (symtab.Description, error) {
			words := load()
			return symtab.Description{Facts: []symtab.Fact{
				{Name: "words", Value: words.index.Len()},
				{Name: "lowest address", Value: hex(words.start)},
				{Name: "end of the highest word", Value: hex(words.end)},
			}}, words.damage
		},
	}}, nil
}
