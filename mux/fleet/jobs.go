package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// JobStatus is how far a job has come.
type JobStatus string

// The statuses. The last three are final.
const (
	JobQueued  JobStatus = "queued" // nothing has been sent
	JobRunning JobStatus = "running"
	JobDone    JobStatus = "done"
	JobSkipped JobStatus = "skipped" // the context had shrunk by the time the agent was idle
	JobFailed  JobStatus = "failed"
)

// Job is a compaction or a change of goal, which the worker carries out. What is unknown is nil.
type Job struct {
	ID           string     `json:"id"`
	Kind         string     `json:"kind"` // compact or goal
	Pane         string     `json:"pane"`
	Status       JobStatus  `json:"status"`
	TokensBefore *int       `json:"tokens_before"`
	TokensAfter  *int       `json:"tokens_after"`
	Goal         *string    `json:"goal"`    // that it sets
	Waiting      *string    `json:"waiting"` // why its next step cannot go yet
	Error        *string    `json:"error"`
	Created      time.Time  `json:"created"`
	Ended        *time.Time `json:"ended"`

	ref tmux.Ref
}

// Over reports whether the job has ended.
func (j Job) Over() bool { return j.Ended != nil }

// workOrder is a job's journal.
type workOrder struct {
	Job
	To     recipient `json:"to"`
	Prompt string    `json:"prompt,omitempty"`
	From   int       `json:"from,omitempty"` // the size under which it is skipped
	Stage  stage     `json:"stage"`
}

const workOrders state.Table[workOrder] = "jobs"

// jobsKept is how long a job is listed after its end.
const jobsKept = 7 * 24 * time.Hour

// errHasJob means that a pane's earlier job has not ended.
var errHasJob = errors.New("has a job already")

func (o workOrder) job() Job {
	o.ref = o.To.Pane
	return o.Job
}

// Compact queues an agent's compaction. The prompt may be blank. If the context
// is under from tokens by the time the agent is idle, the job is skipped.
func Compact(s mux.Server, a Agent, prompt string, from int) (Job, error) {
	if a.Runs.Traits().Compact == "" {
		return Job{}, fmt.Errorf("%s cannot be compacted: it runs none of %s", a.Pane, strings.Join(program.Names(), ", "))
	}
	if strings.TrimSpace(prompt) == "" {
		prompt = ""
	} else if _, err := mux.NewCourier(s, a.Runs, prompt); err != nil {
		return Job{}, err
	}
	return submitJob(s, a, workOrder{Job: Job{Kind: "compact", TokensBefore: a.Tokens, Goal: a.Goal}, Prompt: prompt, From: from, Stage: settle})
}

// CompactOver queues a compaction for each agent with a context of so many
// tokens or more. For one that has a job, it gives that job.
func CompactOver(s mux.Server, tokens int, prompt string) ([]Job, error) {
	agents, err := Agents(s)
	if err != nil {
		return nil, err
	}
	jobs := []Job{}
	for _, a := range agents {
		if a.Tokens == nil || *a.Tokens < tokens {
			continue
		}
		job, err := Compact(s, a, prompt, tokens)
		if err != nil && !errors.Is(err, errHasJob) {
			return jobs, err
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

// SetGoal queues a change of an agent's goal.
func SetGoal(s mux.Server, a Agent, text string) (Job, error) {
	if _, err := program.GoalCommand(a.Runs, text); err != nil {
		return Job{}, fmt.Errorf("cannot set a goal in %s: %w", a.Pane, err)
	}
	return submitJob(s, a, workOrder{Job: Job{Kind: "goal", Goal: &text}, Stage: setGoal})
}

// submitJob stores a job. With errHasJob it gives the one that is in the way.
func submitJob(s mux.Server, a Agent, o workOrder) (Job, error) {
	o.ID, o.Pane, o.Status, o.Created, o.To = "job-"+mux.Token(), a.Pane, JobQueued, time.Now(), recipientOf(s, a)
	err := s.Home.Shared().Update(func(tx *state.Tx) error {
		for _, other := range workOrders.All(tx, "") {
			if !other.Over() && other.To.Pane == o.To.Pane {
				o = other
				return fmt.Errorf("%s %w: see `rkflow jobs %s`", a.Pane, errHasJob, other.ID)
			} else if other.Over() && time.Since(*other.Ended) > jobsKept {
				workOrders.Delete(tx, other.ID)
			}
		}
		workOrders.Put(tx, o.ID, o)
		return nil
	})
	if err == nil {
		err = wake(s.Home)
	}
	return o.job(), err
}

// Jobs lists a server's jobs, oldest first.
func Jobs(s mux.Server) ([]Job, error) {
	orders, err := workOrders.List(s.Home.Shared(), "")
	jobs := []Job{}
	for _, o := range orders {
		if o.To.Socket == s.Tmux.Socket {
			jobs = append(jobs, o.job())
		}
	}
	slices.SortFunc(jobs, func(a, b Job) int { return a.Created.Compare(b.Created) })
	return jobs, err
}

// FindJob gives a job, of any server.
func FindJob(home state.Home, id string) (Job, error) {
	o, found, err := workOrders.Read(home.Shared(), id)
	if err == nil && !found {
		err = fmt.Errorf("there is no job %q; `rkflow jobs` lists them", id)
	}
	return o.job(), err
}

// AwaitJob waits for a job's end. It replaces a worker that is killed meanwhile.
func AwaitJob(ctx context.Context, home state.Home, id string) (Job, error) {
	for start := time.Now(); ; Revive(home) {
		job, err := FindJob(home, id)
		if err == nil && !job.Over() {
			err = pause(ctx, max(mux.Backoff(time.Since(start)/4), 50*time.Millisecond))
		}
		if err != nil || job.Over() {
			return job, err
		}
	}
}
