package resolve

import (
	"sort"

	"github.com/symdrop/symdrop/profile/internal/catalog"
	"github.com/symdrop/symdrop/profile/internal/cores"
	"github.com/symdrop/symdrop/profile/internal/locate"
)

// Starting another worker costs about as much as reading leastToDelegate bytes of debug information,
// and a message to it about as much as reading leastPerJob.
const leastToDelegate, leastPerJob = 2 << 20, 64 << 10

// runJobs runs the jobs side by side: in the host's other workers if it has any, else on goroutines.
// The largest start first, so that none of them is left to run alone at the end.
func (r *resolver) runJobs(jobs []*job) {
	sort.SliceStable(jobs, func(a, b int) bool { return jobs[a].files.Effort() > jobs[b].files.Effort() })
	var beyondLargest int64
	for _, j := range jobs[min(1, len(jobs)):] {
		beyondLargest += j.files.Effort()
	}
	begun := 0
	announce := func(j *job) {
		r.locator.Exclusively(func() {
			r.locator.Files.Progress("resolving", r.P.Modules[j.module].Name, begun, len(jobs))
			begun++
		})
	}
	if r.locator.Delegate != nil && beyondLargest >= leastToDelegate {
		r.runWithWorkers(jobs, announce)
		return
	}
	lanes := lanesOf(jobs)
	r.locator.SideBySide(func() {
		cores.Each(len(lanes), func(lane int) {
			for _, j := range lanes[lane] {
				announce(j)
				j.run()
			}
		})
	})
}

// lanesOf puts jobs that share a file in one lane, since a file's table serves one caller at a time.
func lanesOf(jobs []*job) [][]*job {
	var lanes [][]*job
	laneOf := map[*catalog.Object]int{}
	for _, j := range jobs {
		lane := len(lanes)
		for _, o := range j.match.Used {
			earlier, shared := laneOf[o]
			if shared && lane < len(lanes) && earlier != lane {
				return [][]*job{jobs} // The job joins two lanes, which is too rare to be worth merging them.
			} else if shared {
				lane = earlier
			}
		}
		if lane == len(lanes) {
			lanes = append(lanes, nil)
		}
		lanes[lane] = append(lanes[lane], j)
		for _, o := range j.match.Used {
			laneOf[o] = lane
		}
	}
	return lanes
}

// runWithWorkers keeps the largest job, offers the lookups of the others, and takes back each one that
// no worker has begun when its turn comes.
func (r *resolver) runWithWorkers(jobs []*job, announce func(*job)) {
	offers := map[*job]*locate.Offer{}
	for _, j := range jobs[1:] {
		if j.files.Effort() >= leastPerJob {
			if j.plan(); !j.binding.live {
				offers[j] = j.files.Offer(j.batch)
			}
		}
	}
	r.locator.SideBySide(func() {
		var pending []*job
		for _, j := range jobs {
			if offer := offers[j]; offer != nil && offer.Collect(false, r.names) {
				pending = append(pending, j)
				continue
			}
			announce(j)
			j.run()
		}
		for _, j := range pending {
			announce(j)
			offers[j].Collect(true, r.names)
			j.run()
		}
	})
}
