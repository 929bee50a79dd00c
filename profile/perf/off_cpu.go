package perf

import "strings"

// perf record --off-cpu samples the time that threads wait, with a BPF program. Short waits are summed by
// stack and written when the recording ends. From perf 6.16, long ones are also written as they end, and
// both kinds keep their fields in the sample's raw data. See perf's bpf_off_cpu.c and evsel.c.
const (
	offCPUEvent = "offcpu-time"
	// bpfOutputEvent is the same event in a file that was cut before perf's names for events.
	bpfOutputEvent = "bpf-output"
	// firstFalseTime is below the time that perf gives to sums, 2^64 - 2^32, however text rounds that.
	firstFalseTime = 1<<64 - 1<<33
)

func isOffCPU(event string) bool { return strings.HasPrefix(event, offCPUEvent) }

// readOffCPU replaces a sample's thread, period and chain by those in its raw data, if it is an off-CPU
// sample. Its own fields are zero, or are those of the scheduler that woke the thread.
func (r *dataReader) readOffCPU(e *event, s *sample, f *fields) bool {
	if e.sampleType&sampleRaw == 0 || !isOffCPU(e.name) && e.name != bpfOutputEvent {
		return false
	}
	rest := *f
	raw := rest.part(uint64(rest.u32()))
	ids, period := raw.u64(), raw.u64()
	chain := raw.array(raw.u64(), 8)
	if context := chain; !isOffCPU(e.name) && (raw.short || context.u64() != contextUser) {
		return false
	}
	if e.isOffCPU = true; !isOffCPU(e.name) {
		e.name = offCPUEvent
	}
	f.short = f.short || raw.short
	s.pid, s.tid, s.period = int32(ids), int32(ids>>32), period
	r.links = r.links[:0]
	r.readChain(chain, userMode)
	return true
}

// orderOffCPUIDs swaps a sample's process and thread ids where the second is the process. perf's BPF
// program packs the two in the opposite order to perf itself.
func (m *machine) orderOffCPUIDs(s *sample) {
	isMapped := func(pid int32) bool { return m.processes[pid] != nil && m.processes[pid].latest != nil }
	if t := m.threads[s.pid]; t != nil && t.process.pid == s.tid || !isMapped(s.pid) && isMapped(s.tid) {
		s.pid, s.tid = s.tid, s.pid
	}
}

// trueTime returns a sample's time or, for a sum of waits, which has none, the latest that there was.
func (m *machine) trueTime(time uint64) uint64 {
	if time >= firstFalseTime {
		m.summedWaits++
		return m.latestTime
	}
	m.latestTime = max(m.latestTime, time)
	return time
}

func (m *machine) warnOfSummedWaits() {
	if m.summedWaits > 0 {
		m.Warnf("perf summed the waits of %d off-CPU samples and kept no time for them, so they are put at the end of the timeline", m.summedWaits)
	}
}
