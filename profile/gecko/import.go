package gecko

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/jsonscan"
	"github.com/symdrop/symdrop/profile/internal/jsonslabs"
	"github.com/symdrop/symdrop/profile/internal/marks"
	"github.com/symdrop/symdrop/profile/internal/salvage"
	"github.com/symdrop/symdrop/symtab/input"
)

const maxContainer = 1 << 30

// carried is what the model has no place for and this package's writers want.
type carried struct {
	meta meta
	// raw is where a whole raw profile lies in the text of the source. It is empty for other kinds.
	raw [2]int64
	// categories gives a category and a subcategory for each Frame.Category.
	categories [][2]int
	// threads follow Profile.Threads.
	threads  []carriedThread
	payloads texts
}

type carriedThread struct {
	threadFacts
	// shift is what was added to the thread's times, and is still to be added to those in payloads.
	shift   float64
	strings *texts
	markers []markerRow
}

type importer struct {
	*build.Builder
	doc     *document
	carried *carried

	builds     map[string]profile.ModuleID
	categories map[[2]int]uint16
	timed      bool
	lost       salvage.Lost
	// pidSpaces serve the addresses that a processed profile left outside its libraries.
	pidSpaces map[string]profile.SpaceID
}

func read(file input.File, _ input.Settings) (*profile.Profile, error) {
	var d document
	text, err := d.open(file)
	if err != nil {
		return nil, err
	}
	s := jsonscan.New(text)
	d.decode(s)
	b := build.New()
	s.WarnOfMore(b)
	d.strays.Warn(b, "value", "where a process, a thread or a sample belongs")
	return d.toProfile(b, s.Err())
}

// open returns the text of a file, or the text that a JsonSlabs container stands for.
func (d *document) open(file input.File) (io.Reader, error) {
	if head, _ := file.Head(); !jsonslabs.Sniff(head.Bytes) { // Damage shows again when the text is read.
		return file.Text(), nil
	}
	d.inContainer = true
	// The root of a container usually comes last and points back, so it cannot be streamed.
	unpacked, err := file.Unpacked()
	if err != nil {
		return nil, err
	}
	if unpacked.Size > maxContainer {
		return nil, fmt.Errorf("the .jslb container is %w of 1 GiB", input.ErrLimit)
	}
	container := make([]byte, unpacked.Size)
	if n, err := unpacked.ReadAt(container, 0); n < len(container) {
		return nil, fmt.Errorf("only %d of its %d bytes could be read: %w", n, len(container), err)
	}
	return jsonslabs.Open(container)
}

// toProfile imports the document into b. damage is what ended its reading early, or nil.
func (d *document) toProfile(b *build.Builder, damage error) (*profile.Profile, error) {
	if errors.Is(damage, input.ErrLimit) {
		return nil, damage
	}
	root := &d.root
	root.shared.frames.clearFillers(frameCellFlags)
	root.shared.funcs.clearFillers(funcCellFlags)
	if err := root.checkColumns(); err != nil {
		return nil, cmp.Or(damage, err)
	}
	im := &importer{
		Builder: b, doc: d, builds: map[string]profile.ModuleID{},
		carried:    &carried{meta: root.meta, payloads: d.payloads, categories: make([][2]int, 1)},
		categories: map[[2]int]uint16{}, pidSpaces: map[string]profile.SpaceID{},
	}
	im.reserve(root)
	if root.meta.isProcessed || root.shared.strings != nil || len(root.threads) > 0 && root.threads[0].funcs.length > 0 {
		root.meta.isProcessed = true
		im.addProcessed(root)
	} else {
		im.addRaw(root)
		if damage == nil && len(root.libs) > 0 && !d.inContainer {
			im.carried.raw = d.span
		}
	}
	if damage == nil && len(im.P.Threads) == 0 {
		return nil, errors.New("it has no threads; record again, and let the profiler run before capturing")
	}
	im.describe()
	marks.Restore(b, root.meta.texts[marksKey])
	return salvage.Finish(im.Builder, damage)
}

// reserve makes room for the rows of all threads at once, since the first write to new memory is what costs most.
func (im *importer) reserve(root *process) {
	samples, markers := root.countRows()
	samples = min(samples, build.MaxSamples)
	s := &im.P.Samples
	s.Stack, s.Thread, s.Time = build.Grow(s.Stack, samples), build.Grow(s.Thread, samples), build.Grow(s.Time, samples)
	im.P.Markers = build.Grow(im.P.Markers, markers)
}

func (im *importer) describe() {
	m, p := &im.doc.root.meta, im.P
	p.StartTime, p.Interval, p.Carried = m.startTime, m.interval, im.carried
	if len(p.Metrics) == 0 {
		im.Metric(build.Count)
	}
	if !im.timed {
		p.Samples.Time = nil
	}
	kind, version, newest := m.kindAndVersion()
	if !m.isProcessed && version <= 2 && !im.doc.wrapped && isWholeRaw(p) {
		p.Output = "syms"
	}
	if version > 0 {
		im.Fact("version", fmt.Sprintf("%d (%s)", version, kind))
	}
	finishWallMetric(p)
	if version > newest {
		im.Warnf("%s version %d is newer than %d, the last that is known; it was read as that, so check the stacks", kind, version, newest)
	}
	for _, fact := range [][2]string{{"product", "product"}, {"system", "oscpu"}, {"ABI", "abi"}} {
		if value := m.texts[fact[1]]; value != "" {
			im.Fact(fact[0], value)
		}
	}
}

func (im *importer) addRaw(p *process) {
	var pid int64
	if len(p.threads) > 0 {
		pid = leadingNumber(p.threads[0].pid)
	}
	space := im.addressSpace(p, int(pid))
	var shift float64
	if rootStart := im.doc.root.meta.startTime; p.meta.startTime != 0 && rootStart != 0 {
		shift = p.meta.startTime - rootStart
	}
	for _, t := range p.threads {
		if t.inline != nil && !t.isTabular() {
			t.inline.fill(t)
		}
		t.strings = cmp.Or(t.strings, &texts{})
		if t.pid == "" && space.id > 1 {
			t.pid = "Process " + strconv.Itoa(int(space.id))
			t.processName = cmp.Or(t.processName, t.pid)
		}
		frames := newRawFrames(im, &t.tables, space, p.meta.version)
		im.addThread(t, newStackImporter(im, &t.tables, frames, true), shift, &p.meta)
	}
	for _, child := range p.children {
		im.carried.meta.markerSchemas = append(im.carried.meta.markerSchemas, child.meta.markerSchemas...)
		im.addRaw(child)
	}
}

func (im *importer) addProcessed(p *process) {
	// A file that lost its meta is taken to be recent.
	hasReturns := p.meta.processedVersion < processedSteppedBack && p.meta.texts != nil
	common := im.libraries(p.libs)
	p.shared.strings = cmp.Or(p.shared.strings, &texts{})
	shared := newStackImporter(im, &p.shared, newProcessedFrames(im, &p.shared, common, ""), hasReturns)
	for _, t := range p.threads {
		t.strings, t.sources = cmp.Or(t.strings, p.shared.strings), p.shared.sources
		stacks := shared
		if p.shared.stacks.length == 0 {
			libs := common
			if len(t.libs) > 0 {
				libs = im.libraries(t.libs)
			}
			stacks = newStackImporter(im, &t.tables, newProcessedFrames(im, &t.tables, libs, t.pid), hasReturns)
		}
		im.addThread(t, stacks, 0, &p.meta)
	}
}

func (im *importer) addThread(t *thread, stacks *stackImporter, shift float64, m *meta) {
	position := im.Thread(profile.Thread{
		Name:    cmp.Or(t.name, "Thread "+strconv.Itoa(len(im.P.Threads)+1)),
		Process: cmp.Or(t.processName, t.processType),
		PID:     leadingNumber(t.pid), TID: leadingNumber(t.tid),
	})
	last := im.addSamples(t, position, stacks, shift, m)
	im.carried.threads = append(im.carried.threads, carriedThread{
		threadFacts: t.threadFacts, shift: shift, strings: t.strings,
		markers: im.addMarkers(t, position, stacks, shift, last),
	})
}

// leadingNumber reads an id. samply tells processes that reuse one apart as "123" and "123.1".
func leadingNumber(id string) int64 {
	digits, _, _ := strings.Cut(id, ".")
	number, _ := strconv.ParseInt(digits, 10, 64) // What is no number is an unknown id.
	return number
}

// category returns the Frame.Category of a row of a frame table.
func (im *importer) category(categories, subcategories column, row int) uint16 {
	pair := [2]int{categories.index(row), max(subcategories.index(row), 0)}
	if pair[0] < 0 {
		return 0
	}
	id, ok := im.categories[pair]
	if !ok && len(im.carried.categories) <= math.MaxUint16 {
		id = uint16(len(im.carried.categories))
		im.categories[pair] = id
		im.carried.categories = append(im.carried.categories, pair)
	}
	return id
}
