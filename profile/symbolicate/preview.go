package symbolicate

import (
	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/catalog"
	"github.com/symdrop/symdrop/profile/internal/locate"
)

// slowSymbols is how many bytes of symbol files take WebAssembly most of a second to decode.
const slowSymbols = 32 << 20

// Preview returns a recording as it is with no symbol files, for a host to show while Resolve works. It returns nil
// if that is not worth a pass: for a crash, and where the files still to be decoded are small, or smaller than the recording.
func (s *Session) Preview(name string) (*profile.Profile, error) {
	recorded, err := s.Read(name)
	if err != nil || recorded.Crash != nil {
		return nil, err
	}
	sampled := make([]bool, len(recorded.Modules))
	for i := range recorded.Frames {
		sampled[recorded.Frames[i].Module] = true
	}
	var unread int64
	var waiting []int
	locator := s.locator()
	for id := 1; id < len(sampled); id++ {
		// Unwinding may reach any module.
		if !sampled[id] && len(recorded.Captures) == 0 {
			continue
		}
		for _, o := range locator.MatchGiven(recorded.Modules[id]).Used {
			if waiting = append(waiting, id); s.tables[o] == nil {
				unread += o.File.Size
			}
		}
	}
	if unread < max(slowSymbols, recorded.Source.Size) {
		return nil, nil
	}
	bare := *s
	bare.find, bare.findBinary = nil, nil
	noFiles := catalog.New(nil, nil, catalog.Observer{}).Snapshot()
	result, err := bare.runStages(name, recorded, locate.New(noFiles, locate.Cache{}))
	if err != nil {
		return nil, err
	}
	for _, id := range waiting {
		report := &result.Modules[id].Report
		report.Hint, report.Fetch = "Its symbols are still being read.", ""
	}
	return result.Profile, nil
}
