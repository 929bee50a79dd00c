package gecko

import "github.com/symdrop/symdrop/profile"

// indexes writes a column in which a negative value is null.
func (e *exporter) indexes(name string, length int, value func(row int) int) {
	e.Key(name).Array(length, func(row int) {
		if index := value(row); index < 0 {
			e.Raw("null")
		} else {
			e.Int(int64(index))
		}
	})
}

func (e *exporter) constant(name string, length int, value string) {
	e.Key(name).Array(length, func(int) { e.Raw(value) })
}

func (e *exporter) table(name string, length int, columns func(length int)) {
	e.Key(name).Object(func() {
		e.Key("length").Int(int64(length))
		columns(length)
	})
}

// writeTables comes last in a thread, when samples and markers have added the rows that they need.
func (t *threadExporter) writeTables() {
	stacks, frames, funcs := t.stacks.values, t.frames.values, t.funcs.values
	resources, symbols := t.resources.values, t.symbols.values
	t.table("stackTable", len(stacks), func(n int) {
		t.indexes("prefix", n, func(i int) int { return stacks[i].prefix })
		t.indexes("frame", n, func(i int) int { return stacks[i].frame })
		t.indexes("category", n, func(i int) int { return stacks[i].category })
		t.indexes("subcategory", n, func(i int) int { return stacks[i].subcategory })
	})
	t.table("frameTable", len(frames), func(n int) {
		t.Key("address").Array(n, func(i int) { t.Int(int64(frames[i].address)) })
		t.indexes("inlineDepth", n, func(i int) int { return frames[i].depth })
		t.indexes("func", n, func(i int) int { return frames[i].function })
		t.indexes("nativeSymbol", n, func(i int) int { return frames[i].symbol })
		t.indexes("line", n, func(i int) int { return frames[i].line })
		t.indexes("column", n, func(i int) int { return frames[i].column })
		t.indexes("category", n, func(i int) int { return frames[i].category })
		t.indexes("subcategory", n, func(i int) int { return frames[i].subcategory })
		t.constant("innerWindowID", n, "0")
		t.constant("implementation", n, "null")
	})
	t.table("funcTable", len(funcs), func(n int) {
		t.indexes("name", n, func(i int) int { return funcs[i].name })
		t.Key("resource").Array(n, func(i int) { t.Int(int64(funcs[i].resource)) })
		t.indexes("fileName", n, func(i int) int { return funcs[i].file })
		t.Key("isJS").Array(n, func(i int) { t.Bool(t.p.Funcs[funcs[i].id].Flags&profile.Script != 0) })
		t.constant("relevantForJS", n, "false")
		t.indexes("lineNumber", n, func(i int) int { return funcs[i].line })
		t.indexes("columnNumber", n, func(i int) int { return funcs[i].column })
	})
	t.table("resourceTable", len(resources), func(n int) {
		t.indexes("lib", n, func(i int) int { return resources[i].lib })
		t.indexes("name", n, func(i int) int { return resources[i].name })
		t.constant("host", n, "null")
		t.indexes("type", n, func(i int) int {
			if resources[i].lib < 0 {
				return resourceURL
			}
			return resourceLibrary
		})
	})
	t.table("nativeSymbols", len(symbols), func(n int) {
		t.indexes("libIndex", n, func(i int) int { return symbols[i].lib })
		t.indexes("address", n, func(i int) int { return symbols[i].address })
		t.indexes("name", n, func(i int) int { return symbols[i].name })
		t.indexes("functionSize", n, func(i int) int { return symbols[i].size })
	})
	t.Key("stringArray").Array(len(t.strings.values), func(i int) { t.String(t.strings.values[i]) })
}
