package protocol

import (
	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/disasm"
)

// annotate answers three operations. The engine has no regular expressions, so a caller with a pattern first asks
// for the "functionNames" that could match, and then to "annotate" those that do. The viewer asks for the
// "instructions" around one frame.
func (s *Server) annotate(r request) (any, error) {
	result, err := s.resolve(r)
	if err != nil {
		return nil, err
	}
	if result, err = result.WithMetric(r.Metric); err != nil {
		return nil, err
	}
	if result, err = result.Narrow(r.options().Filter); err != nil {
		return nil, err
	}
	options := symbolicate.AnnotateOptions{Decoder: disasm.For, Frame: profile.FrameID(r.Frame), Unsampled: r.Unsampled}
	switch r.Op {
	case "functionNames":
		var names []string
		options.Match = func(name string) bool { names = append(names, name); return false }
		result.Annotate(options)
		return names, nil
	case "annotate":
		wanted := map[string]bool{}
		for _, name := range r.Functions {
			wanted[name] = true
		}
		options.Match = func(name string) bool { return wanted[name] }
	}
	return result.Annotate(options), nil
}
