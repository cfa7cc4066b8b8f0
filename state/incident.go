package state

// Incident is a kind of thing that a run gets past by itself, and that a person wants to hear of afterwards.
type Incident string

// The kinds of incident.
const (
	Retried     Incident = "retry"
	Limited     Incident = "limit"
	FellBack    Incident = "fallback"
	Unanswered  Incident = "denied"
	Recoverable Incident = "recoverable"
	Restarted   Incident = "resumed"
	Told        Incident = "tell"
	Rewound     Incident = "rewind"
	Unpriced    Incident = "unpriced"
)

// incidents copies those entries of the log, so that a status need not read all of it.
const incidents Table[Entry] = "incidents"

// Incidents lists the entries that tell of one, oldest first.
func Incidents(tx *Tx) []Entry { return incidents.All(tx, "") }
