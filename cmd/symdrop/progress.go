package main

import (
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/symdrop/symdrop/profile/symbolicate"
)

// A progressBar shows the stage in hand, and leaves nothing behind.
type progressBar struct {
	bar   *progressbar.ProgressBar
	stage string
}

// on returns the session's progress callback, or nil when stderr is no terminal.
func (p *progressBar) on(stderr io.Writer) func(symbolicate.Progress) {
	if file, ok := stderr.(*os.File); !ok || !isTerminal(file) {
		return nil
	}
	return func(progress symbolicate.Progress) {
		if p.bar == nil || progress.Stage != p.stage || progress.Total != p.bar.GetMax64() {
			p.clear()
			p.stage = progress.Stage
			p.bar = progressbar.NewOptions64(max(progress.Total, 1), progressbar.OptionSetWriter(stderr),
				progressbar.OptionSetDescription(progress.Stage), progressbar.OptionThrottle(100*time.Millisecond),
				progressbar.OptionClearOnFinish(), progressbar.OptionSetPredictTime(false))
		}
		_ = p.bar.Set64(progress.Done) // A bar that cannot be drawn stops no work.
	}
}

func (p *progressBar) clear() {
	if p.bar != nil {
		_ = p.bar.Finish()
		p.bar = nil
	}
}
