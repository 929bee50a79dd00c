package protocol

import "fmt"

// A frameState is what a dump holds of one frame.
type frameState struct {
	Registers []pair          `json:"registers"`
	Variables []frameVariable `json:"variables"`
}

type frameVariable struct {
	// Call is a position in the frame's inline chain, innermost first.
	Call     int32  `json:"call"`
	Name     string `json:"name"`
	Type     string `json:"type"`
	Value    string `json:"value"`
	Argument bool   `json:"argument"`
}

func (s *Server) frame(r request) (any, error) {
	result, err := s.resolve(r)
	if err != nil {
		return nil, err
	}
	state := frameState{[]pair{}, []frameVariable{}}
	registers, variables := result.Frame(r.Sample, r.Depth)
	if registers != nil {
		for number, name := range registers.Arch.Registers {
			if value, known := registers.Get(number); known {
				state.Registers = append(state.Registers, pair{name, fmt.Sprintf("%#x", value)})
			}
		}
	}
	for _, v := range variables {
		state.Variables = append(state.Variables, frameVariable{v.Call, v.Name, v.Type, v.Value, v.Argument})
	}
	return state, nil
}
