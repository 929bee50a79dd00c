package resolve

import (
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/profile/internal/locate"
	"github.com/symdrop/symdrop/symtab"
)

// A job is one module's frames and files. It only reads the profile, and keeps all that it learns,
// so jobs do not depend on each other or on their order.
type job struct {
	p      *profile.Profile
	module profile.ModuleID
	frames []profile.FrameID
	match  locate.Match
	files  *locate.Table
	// unreadable tells of the files that were left out of match.
	unreadable []string
	// wasUnwound is set if the callers in the module come from unwinding.
	wasUnwound bool
	// batch has the distinct addresses that the table is asked about, ascending.
	batch []uint64
	outcome
}

type outcome struct {
	report  profile.Report
	binding *binding
	answers []answer
	// refusal says why files that were matched by name must not be used. The rest is then void.
	refusal string
	// unproven is a refusal for want of evidence.
	unproven bool
}

// An answer is what a table said of one frame.
type answer struct {
	// Location belongs to the table.
	*symtab.Location
	frame profile.FrameID
	// address is what the table was asked, and base is the table's address for the start of the module.
	address, base uint64
}

// setFrames gives the answer a location of its own, with these frames.
func (a *answer) setFrames(frames []symtab.Frame) {
	a.Location = new(*a.Location)
	a.Frames = frames
}

// plan works out the address at which each frame is looked up.
func (j *job) plan() {
	if j.binding != nil {
		return
	}
	if j.binding = bind(j.p, j.module, j.frames, j.files); j.binding.table != nil {
		j.answers = j.binding.questions(j.p, j.frames)
		j.batch = batchOf(j.answers)
	}
}

// run fills in the outcome.
func (j *job) run() {
	j.plan()
	b, report := j.binding, reportOn(j.p.Modules[j.module], j.match)
	report.Notes = slices.Concat(report.Notes, j.unreadable)
	if b.table != nil {
		if len(j.match.Used) == 0 {
			report.Status, report.Hint, report.Fetch = profile.Matched, "", ""
		}
		b.answer(j.p, j.answers, j.batch)
		if j.match.Status == profile.Guessed {
			if objection := j.objection(b, j.answers); objection != "" && !j.match.Chosen {
				j.outcome = outcome{refusal: objection}
				return
			} else if objection != "" {
				b.notef("The file is used as you chose it, but seems to be of another build: %s.", objection)
			} else if j.isUnproven(b, j.answers) {
				j.outcome = outcome{unproven: true}
				return
			}
		}
		j.noteDoubts(b, j.answers)
		if !b.live {
			separateNamesakes(j.answers, b.table)
		}
	}
	if b.crashBiases != nil && len(b.crashBiases) == 0 && len(j.answers) == 0 {
		report, b.notes = profile.Report{Status: profile.Missing, Hint: noBiasHint}, nil
	}
	report.Notes = lists.AppendNotes(report.Notes, b.allNotes()...)
	j.report = report
}

// lookUp answers those of frames whose addresses the binding can convert.
func (b *binding) lookUp(p *profile.Profile, frames []profile.FrameID) []answer {
	answers := b.questions(p, frames)
	b.answer(p, answers, batchOf(answers))
	return answers
}

// questions returns an answer that has no location yet for each frame whose address the binding can convert.
func (b *binding) questions(p *profile.Profile, frames []profile.FrameID) []answer {
	answers := make([]answer, 0, len(frames))
	for _, id := range frames {
		if address, ok := b.address(p.Frames[id]); ok {
			answers = append(answers, answer{frame: id, address: address, base: b.base})
		}
	}
	return answers
}

func (b *binding) answer(p *profile.Profile, answers []answer, batch []uint64) {
	locations, _ := b.table.Lookup(batch) // Damage is among the table's notes.
	distribute(p, answers, batch, locations)
}

// batchOf returns the distinct addresses to ask about, ascending, as a table wants them.
func batchOf(answers []answer) []uint64 {
	batch := make([]uint64, len(answers))
	for i := range answers {
		batch[i] = answers[i].address
	}
	slices.Sort(batch)
	return slices.Compact(batch)
}

// distribute gives each answer the location that was found for its address in batch.
func distribute(p *profile.Profile, answers []answer, batch []uint64, locations []symtab.Location) {
	for i := range answers {
		a := &answers[i]
		position, _ := slices.BinarySearch(batch, a.address)
		a.Location = &locations[position]
		if p.Frames[a.frame].Kind == profile.WasmFunction && len(a.Frames) > 0 {
			// An index names a whole function, and no line or inlined call within it.
			outer := a.Frames[len(a.Frames)-1]
			outer.Line = 0
			a.setFrames([]symtab.Frame{outer})
		}
	}
}
