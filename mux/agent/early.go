package agent

import "reflect"

// startEarly launches an agent that is not running, ahead of its first use. That use reports what goes wrong.
func (c *Crew) startEarly(spec Spec) {
	if spec.Host != "" || spec.Pane != "" {
		return
	}
	defer c.lockStart(spec.Name)()
	r, found, spec, err := c.lookUp(spec)
	if err == nil && (!found || r.Ended) && spec.Check() == nil {
		c.early.Store(spec.Name, spec)
		_, _ = c.launch(spec, r, true)
	}
}

// stale reports whether an early launch differs from the one that a first use would make now: by the
// agent's keys, or by coming from another runner's environment. One that a person has talked to is kept.
func (c *Crew) stale(r Record, spec Spec) bool {
	launched, _ := c.early.Load(r.Name)
	return r.Early && !r.Ended && !r.Prompts && !reflect.DeepEqual(launched, spec)
}
