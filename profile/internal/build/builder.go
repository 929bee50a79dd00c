// Package build fills a profile, storing each string, function, frame and stack once.
package build

import (
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// Limits that hold for every reader.
const (
	MaxSamples     = 50_000_000
	MaxStackDepth  = 65_536
	MaxInlineDepth = 1024
	maxWarnings    = 50
	// maxWeights keeps samples of two bytes each from filling hundreds of metrics.
	maxWeights = 4 * MaxSamples
)

// The refusals that a reader gives itself when it gathers samples or frames before building.
var (
	ErrSamples    = fmt.Errorf("the profile is %w of 50 million samples", input.ErrLimit)
	ErrStackDepth = fmt.Errorf("a stack is %w of 65,536 frames", input.ErrLimit)
)

// Count is the metric of a profile whose samples each weigh one.
var Count = profile.Metric{Name: "samples", Unit: "count"}

// AnonymousCode is the module of all code that has no file.
var AnonymousCode = profile.Module{
	Name:   "[anonymous code]",
	NoFile: "This code was generated while the program ran. Add the perf-PID.map or jit-PID.dump that its runtime wrote in that run (Node: --perf-basic-prof or --perf-prof), or the runtime's own image or name table.",
}

// A Builder fills P. It keeps the first limit that was passed: a reader's loop should stop
// when Err is set, and Finish returns it. Fields of P with no method here are set directly.
type Builder struct {
	P   *profile.Profile
	Err error

	strings rowSet[string]
	modules map[moduleKey]profile.ModuleID
	funcs   rowSet[funcKey]
	// funcKeys follows P.Funcs.
	funcKeys []funcKey
	sites    rowSet[profile.Site]
	frames   rowSet[profile.Frame]
	stacks   rowSet[profile.Stack]
	depths   []int32
}

type moduleKey struct {
	name, path, arch string
	id               symtab.ID
}

type funcKey struct {
	module        profile.ModuleID
	linkage, file profile.StringID
	flags         profile.FuncFlags
}

// New returns a Builder of an empty profile with these metrics.
func New(metrics ...profile.Metric) *Builder {
	b := &Builder{
		P: &profile.Profile{
			Strings: []string{""},
			Modules: make([]profile.Module, 1),
			Spaces:  make([]profile.Space, 1),
			Funcs:   make([]profile.Func, 1),
			Sites:   make([]profile.Site, 1),
			Frames:  make([]profile.Frame, 1),
			Stacks:  make([]profile.Stack, 1),
		},
		modules:  map[moduleKey]profile.ModuleID{},
		funcKeys: make([]funcKey, 1),
		depths:   []int32{0},
	}
	for _, metric := range metrics {
		b.Metric(metric)
	}
	return b
}

// String interns s.
func (b *Builder) String(s string) profile.StringID {
	if s == "" {
		return 0
	}
	id, _ := b.strings.intern(&b.P.Strings, s, hashText(s))
	return profile.StringID(id)
}

// Bytes interns s, and allocates only when it is new.
func (b *Builder) Bytes(s []byte) profile.StringID {
	known := len(b.P.Strings)
	id := b.String(unsafe.String(unsafe.SliceData(s), len(s)))
	if int(id) == known {
		b.P.Strings[id] = string(s) // The caller will use its bytes again.
	}
	return id
}

// Module interns m by its name, path, architecture and id. An empty Name is taken from Path.
func (b *Builder) Module(m profile.Module) profile.ModuleID {
	if m.Name == "" {
		m.Name = BaseName(m.Path)
	}
	key := keyOfModule(m)
	id, known := b.modules[key]
	if !known {
		id = profile.ModuleID(len(b.P.Modules))
		b.modules[key], b.P.Modules = id, append(b.P.Modules, m)
	}
	return id
}

func keyOfModule(m profile.Module) moduleKey { return moduleKey{m.Name, m.Path, m.Arch, m.ID} }

// BaseName returns the last element of a path that was recorded on any system.
func BaseName(path string) string { return path[strings.LastIndexAny(path, `/\`)+1:] }

// Space adds an address space.
func (b *Builder) Space(s profile.Space) profile.SpaceID {
	b.P.Spaces = append(b.P.Spaces, s)
	return profile.SpaceID(len(b.P.Spaces) - 1)
}

// Func interns f by its module, linkage name and flags. One with no linkage name is told
// apart by its name and file.
func (b *Builder) Func(f profile.Func) profile.FuncID {
	key := keyOfFunc(f)
	id, added := b.funcs.intern(&b.funcKeys, key, hashFunc(key))
	if added {
		b.P.Funcs = Append(b.P.Funcs, f)
	}
	return profile.FuncID(id)
}

func keyOfFunc(f profile.Func) funcKey {
	key := funcKey{module: f.Module, linkage: f.Linkage, flags: f.Flags &^ profile.GuessedName}
	if f.Linkage == 0 {
		key.linkage, key.file = f.Name, f.File
	}
	return key
}

func hashFunc(key funcKey) uint32 {
	return hashWords(pair(key.linkage, key.file), pair(key.module, key.flags))
}

func hashSite(s profile.Site) uint32 {
	return hashWords(pair(s.Func, s.Outer), pair(s.Line, hashWords(uint64(s.File), uint64(s.Column))))
}

// Site interns s.
func (b *Builder) Site(s profile.Site) profile.SiteID {
	id, _ := b.sites.intern(&b.P.Sites, s, hashSite(s))
	for depth := 0; s.Outer != 0; s = b.P.Sites[s.Outer] {
		if depth++; depth > MaxInlineDepth {
			b.refuse(fmt.Errorf("an inline chain is %w of 1,024 calls", input.ErrLimit))
			break
		}
	}
	return profile.SiteID(id)
}

// Frame interns f. The key is wide, so a reader's hot loop should keep its own cache in front.
func (b *Builder) Frame(f profile.Frame) profile.FrameID {
	id, _ := b.frames.intern(&b.P.Frames, f, hashFrame(f))
	return profile.FrameID(id)
}

func hashFrame(f profile.Frame) uint32 {
	place := hashWords(f.Address, pair(f.Module, f.Space))
	names := hashWords(pair(f.Symbol, f.Printed), pair(f.FileFrom, f.Resolved.Label))
	known := hashWords(f.Resolved.Address, pair(names, hashWords(f.Resolved.FuncStart, f.Resolved.FuncSize)))
	return hashWords(pair(place, known), pair(f.Site, f.Category))
}

// NamedFrame returns the frame that is only this name.
func (b *Builder) NamedFrame(name string, flags profile.FuncFlags) profile.FrameID {
	function := b.Func(profile.Func{Name: b.String(name), Flags: flags})
	return b.Frame(profile.Frame{Site: b.Site(profile.Site{Func: function})})
}

// Stack interns the stack in which parent calls frame. After a refusal no stack grows.
func (b *Builder) Stack(parent profile.StackID, frame profile.FrameID) profile.StackID {
	if b.Err != nil {
		return parent
	}
	id, added := b.stacks.intern(&b.P.Stacks, profile.Stack{Parent: parent, Frame: frame}, hashWords(pair(parent, frame), 0))
	if added {
		b.depths = Append(b.depths, b.depths[parent]+1)
		if b.depths[id] > MaxStackDepth {
			b.refuse(ErrStackDepth)
		}
	}
	return profile.StackID(id)
}

// LeafFirst interns the stack of frames that are listed innermost first.
func (b *Builder) LeafFirst(frames []profile.FrameID) profile.StackID {
	var stack profile.StackID
	for _, frame := range slices.Backward(frames) {
		stack = b.Stack(stack, frame)
	}
	return stack
}

// Thread adds a thread and returns its position.
func (b *Builder) Thread(t profile.Thread) int32 {
	b.P.Threads = append(b.P.Threads, t)
	return int32(len(b.P.Threads) - 1)
}

// Metric adds a metric, in which earlier samples weigh nothing, and returns its position.
// It is called from many places and seldom, so inlining would only enlarge the engine.
//
//go:noinline
func (b *Builder) Metric(m profile.Metric) int {
	b.P.Metrics = append(b.P.Metrics, m)
	b.P.Samples.Weights = append(b.P.Samples.Weights, make([]int64, len(b.P.Samples.Stack), cap(b.P.Samples.Stack)))
	return len(b.P.Metrics) - 1
}

// Sample adds a sample with no time. weights follow the order of the metrics; those left out are 0.
func (b *Builder) Sample(stack profile.StackID, thread int32, weights ...int64) {
	samples := &b.P.Samples
	if len(samples.Stack) >= MaxSamples {
		b.refuse(ErrSamples)
		return
	}
	if len(samples.Stack)*len(samples.Weights) >= maxWeights {
		b.refuse(fmt.Errorf("its samples times its metrics are %w of 200 million", input.ErrLimit))
		return
	}
	samples.Stack = Append(samples.Stack, stack)
	samples.Thread = Append(samples.Thread, thread)
	for metric := range samples.Weights {
		var weight int64
		if metric < len(weights) {
			weight = weights[metric]
		}
		samples.Weights[metric] = Append(samples.Weights[metric], weight)
	}
}

// TimedSample is Sample with a time in milliseconds. A profile uses one of the two throughout.
func (b *Builder) TimedSample(stack profile.StackID, thread int32, time float64, weights ...int64) {
	b.Sample(stack, thread, weights...)
	b.P.Samples.Time = Append(b.P.Samples.Time, time)
}

// Fact adds what the file says of itself.
func (b *Builder) Fact(name string, value any) {
	b.P.Facts = append(b.P.Facts, symtab.Fact{Name: name, Value: value})
}

// Warnf adds a warning, unless it is a repeat or there are too many to read.
func (b *Builder) Warnf(format string, args ...any) {
	if len(b.P.Warnings) > maxWarnings {
		return
	}
	warning := fmt.Sprintf(format, args...)
	if len(b.P.Warnings) == maxWarnings {
		warning = "further warnings are left out"
	}
	if !slices.Contains(b.P.Warnings, warning) {
		b.P.Warnings = append(b.P.Warnings, warning)
	}
}

func (b *Builder) refuse(err error) {
	if b.Err == nil {
		b.Err = err
	}
}

// Finish returns the profile, or the limit or rule that it breaks.
func (b *Builder) Finish() (*profile.Profile, error) {
	if b.Err != nil {
		return nil, b.Err
	}
	if err := b.P.Check(); err != nil {
		return nil, err
	}
	if err := FitWeights(b.P); err != nil {
		return nil, err
	}
	return b.P, nil
}
