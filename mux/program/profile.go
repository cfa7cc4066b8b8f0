package program

// Profile is what a supervisor wants to know of a conversation, beyond its Memory.
type Profile struct {
	Name string
	Goal *Goal // nil if unknown
}

// ProfileOf reads the profile of a conversation that Recall has found.
func ProfileOf(p Program, c Conversation, m Memory) (Profile, error) {
	if _, ok := p.(claude); !ok || m.Session == "" {
		return Profile{}, nil
	}
	var goal Goal
	_, err := recall(m, func(t *transcript, _ *Memory) { goal = claudeGoal(t) })
	if err != nil {
		return Profile{}, err
	}
	return Profile{Name: claudeStatusOf(c).Name, Goal: &goal}, nil
}
