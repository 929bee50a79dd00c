package analyze

import "github.com/symdrop/symdrop/profile"

// WeighFrames sums the default metric by rows, as Top does. rowsOf appends the rows that a frame belongs to.
// A sample counts to the self of its leaf frame's first row, and once to the total of each row on its stack.
func WeighFrames(p *profile.Profile, rowsOf func(rows []int32, frame profile.FrameID) []int32) (self, total []int64) {
	t := tallyRows(p, p.DefaultMetric, rowsOf)
	return t.self, t.total
}
