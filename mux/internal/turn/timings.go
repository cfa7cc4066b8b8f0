package turn

import "time"

// Timings holds every time that a machine goes by.
type Timings struct {
	// Starting.
	StartRaw, StartCanonical, Reprobe, Load, ReadyStill, ReadyEcho time.Duration
	// Delivering.
	Echo, QuickEcho, OwnEchoFrom, OwnEchoTo, Take, QuickTake, PostTake, LateStart, Nudge, NudgeGap, Unread, Rest, LateReport, KeyGap time.Duration
	// Dialogs.
	DialogSettle, DialogHook, DialogGone time.Duration
	// Endings that the agent reports.
	StopHook, Unrecorded, PromptHook, Crossed, Wake, LateWakeup, UnknownLimit, PastLimit, StaleLimit time.Duration
	// Endings that only the screen shows.
	StillReported, Reported, StillReady, StillMute, StillSilent, OldBusy, Notice, Edited, Unended, LooksIdle time.Duration
	// Errors that pass.
	FirstRetry, LongestRetry, AllRetries, Recovered, Outage, Shunned, Announced time.Duration
	// The rest.
	Reason, Interrupt, Transcript, Start, Compacted, CompactRefused, CompactIgnored, SleepRetry time.Duration
	// Pauses between looks, where they are not those of Backoff.
	ReadyLook, SendLook, NudgeLook, HookLook time.Duration
}

// Default gives the timings, each with its reason.
func Default() *Timings {
	const ms, s = time.Millisecond, time.Second
	return &Timings{
		StartRaw:       1 * s,    // a program that says nothing counts as started once its screen has been still so long
		StartCanonical: 20 * s,   // or so long, while it has yet to read the terminal
		Reprobe:        2 * s,    // a probe that has not shown was thrown away, as a program does with what came before it listened
		Load:           30 * s,   // a saved conversation that has not shown by then is an empty one
		ReadyStill:     600 * ms, // for mux await --ready, a screen that has been still so long is drawn
		ReadyEcho:      700 * ms, // and its word has so long to show, or to go

		Echo:        15 * s,   // a paste may take so long to show on a loaded machine; then its fate is in doubt
		QuickEcho:   3 * s,    // the same for mux send, whose caller is waiting
		OwnEchoFrom: 1 * s,    // a paste that has only moved the cursor counts as shown from this time,
		OwnEchoTo:   5 * s,    // up to this one, after which anything may have moved it
		Take:        30 * s,   // an idle agent may not know of a prompt whose Enter has gone
		QuickTake:   3 * s,    // the same for mux send, of a program that does not react to a nudge
		PostTake:    15 * s,   // the same for a message, and for all of mux send
		LateStart:   5 * s,    // an agent that finished starting after its prompt may yet take that
		Nudge:       1 * s,    // an Enter that has done nothing for so long may have been swallowed
		NudgeGap:    250 * ms, // an Enter sooner after other input counts as part of a paste; it doubles with each try
		Unread:      3 * s,    // the keys of a runner that has died may take so long to show
		Rest:        200 * ms, // a program looks idle for an instant after a person's Enter, and between two queued turns
		LateReport:  1 * s,    // a program's report that it took a message may be late, and the next must not pass it
		KeyGap:      60 * ms,  // keys that come closer together are taken for a paste

		DialogSettle: 300 * ms,  // a dialog drops the keys that come sooner, and may vanish for a frame
		DialogHook:   2500 * ms, // a program may draw a dialog while its hook is still deciding
		DialogGone:   10 * s,    // a dialog that outlasts its answer so long goes to a person; a spare key would answer the next one

		StopHook:     500 * ms,         // the hook for a turn's end comes a little after its transcript, and knows more
		Unrecorded:   3 * s,            // an agent that has been idle so long after its hook's reply is done, though its transcript has no such end
		PromptHook:   2 * s,            // a prompt's hook may be late, and not lost
		Crossed:      3 * s,            // after somebody else's prompt, the transcript may yet show whose turn has ended
		Wake:         time.Minute,      // background work has so long to wake an agent before that is asked; it doubles with each WAITING
		LateWakeup:   10 * s,           // a wake-up that an agent has set may come so late on a loaded machine
		UnknownLimit: 30 * time.Minute, // the wait after a usage limit that does not say when it ends
		PastLimit:    time.Minute,      // and after one whose end has just passed
		StaleLimit:   time.Hour,        // a notice whose end lies further back says nothing

		StillReported: 20 * ms,   // the pane's state says idle, and the last of the reply may still be on its way
		Reported:      500 * ms,  // the most that is waited for that
		StillReady:    400 * ms,  // the screen matches ready, and not busy
		StillMute:     3 * s,     // a readable program with neither hooks nor files looks idle
		StillSilent:   5 * s,     // nothing else tells
		OldBusy:       3 * s,     // a line that matches busy, above later words, is an old one once the pane has been quiet so long
		Notice:        1500 * ms, // an error or a returned prompt on the screen may be one frame of many
		Edited:        3 * s,     // likewise a draft in place of a prompt that was taken back
		Unended:       20 * s,    // an agent that is idle by all accounts has no reply coming
		LooksIdle:     10 * s,    // a screen that is idle and still outweighs a hook, since the one for the end can be lost

		FirstRetry:   2 * s,            // the wait after an error that will pass; it doubles with each in a row,
		LongestRetry: 5 * time.Minute,  // up to this,
		AllRetries:   30 * time.Minute, // until the waits would add up to more than this
		Recovered:    time.Minute,      // an agent that has used its tools and worked so long starts a new row
		Outage:       time.Minute,      // after waits of so long, another of the agent's programs takes over
		Shunned:      time.Hour,        // and the one that has failed gets no turn for so long, so that two cannot take over from each other for ever
		Announced:    time.Hour,        // a person is told of a wait that is longer

		Reason:         1 * s,       // most reasons for a wait pass sooner than they could be read
		Interrupt:      2 * s,       // an interrupted turn has so long to end
		Transcript:     1 * s,       // a transcript may lag so far behind the hook for a reply
		Start:          10 * s,      // after mux send, an agent has so long to show that it has started
		Compacted:      500 * ms,    // an older notice of a compaction may still be the last on the screen
		CompactRefused: 2 * s,       // likewise an older error
		CompactIgnored: 15 * s,      // an agent that is idle so long has not compacted
		SleepRetry:     time.Minute, // an agent that could not sleep is looked at again at least so often

		ReadyLook: 100 * ms, // each look also lists the pane's processes
		SendLook:  50 * ms,  // the longest for mux send, whose caller is waiting
		NudgeLook: 100 * ms, // a nudge goes by how the cursor moves, of which nothing reports
		HookLook:  50 * ms,  // after the Enter, the prompt's hook will wake the loop sooner
	}
}

// Sweep is the longest pause between two looks.
const Sweep = time.Second

// Backoff gives the pause before the next look, for a wait that has lasted so long.
func Backoff(waited time.Duration) time.Duration { return min(max(waited/4, time.Millisecond), Sweep) }

// printedStep is how finely tmux notes when a pane has printed. Pane.Printed is rounded up to it.
const printedStep = time.Second
