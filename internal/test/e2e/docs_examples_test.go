package e2e

import (
	"slices"
	"strings"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

// example is what a command in the docs has to print and do.
type example struct {
	before func(docsWorld) // brings about the situation that the page describes
	prints string          // a pattern for its standard output; ^ and $ match at each line
	notes  string          // a pattern for its standard error
	quoted bool            // the page's comment on the command gives its first line, or several joined by ", or "
	did    func(docsWorld, testrig.Result)
}

// examples is keyed by the command as the docs have it, less "rkflow" and any comment.
var examples = map[string]example{
	// getting-started.md and the README
	`doctor`: {prints: `^ok +tmux (?s:.*)^ok +git (?s:.*)^ok +hooks `},
	`demo`:   {prints: `run demo done`},
	`run review task="Add rate limiting" test="go test ./..."`: {prints: `^rounds: 1$`, did: func(w docsWorld, result testrig.Result) {
		equal(w.t, "the commit", strings.Fields(w.Git("show", "--format=%s", "--name-only")), strings.Fields("Add rate limiting made.txt"))
		contains(w.t, result.Stdout, "commit: "+w.Git("rev-parse", "HEAD")[:7])
		contains(w.t, w.Read(w.toolLog()), "go test ./...")
	}},
	`run ship --file plan=TODO.md test="go test ./..."`: {
		before: func(w docsWorld) { w.Write("TODO.md", "- [ ] Make it\n"); w.Write(".git/info/exclude", "TODO.md\n") },
		prints: `^branch: rkflow/ship-\w+$`, notes: `Make it +landed as`,
	},
	`top`:    {prints: `^review-\w+ +review +done `},
	`status`: {prints: `^run: +\S+\nflow: +\w+\nstatus: done$`},
	`diff`:   {prints: `^\+\+\+ b/made.txt$`},
	`resume`: {notes: `: done after `},
	`report`: {prints: `/report.html$`, did: func(w docsWorld, result testrig.Result) {
		contains(w.t, w.Read(strings.TrimSpace(result.Stdout)), "<html", "Add rate limiting")
	}},
	`report -o ~/night.html`: {prints: `/night.html$`, did: func(w docsWorld, _ testrig.Result) {
		contains(w.t, w.Read(w.Home+"/night.html"), "<html", "Add rate limiting")
	}},
	`report --markdown -o -`: {prints: `\A## .review.: Done(?s:.*)made.txt`},
	`flows`:                  {prints: `^review \(built-in\)$`},
	`init nightly`: {prints: `^wrote .rkflow/nightly.yaml$`, did: func(w docsWorld, _ testrig.Result) {
		contains(w.t, w.Read(".rkflow/nightly.yaml"), "steps:")
	}},
	`check nightly`: {prints: `^.rkflow/nightly.yaml: ok$`},
	`test nightly`:  {prints: `: 1 passed, 0 failed`},

	// recovery.md
	`log`: {prints: `run my-run started(?s:.*)run my-run done$`},
	`run review task="Add rate limiting" --detach --deadline 07:30 --max-cost 20`: {
		prints: `\Areview-\w+\n\z`, notes: `in the background`,
		did: func(w docsWorld, _ testrig.Result) {
			contains(w.t, w.claude.WaitFor(scripted.Prompted, 1).Text, "Add rate limiting")
		},
	},
	`rm my-run`:                 {prints: `^removed my-run$`, did: lists("my-run", false, "runs")},
	`rm --older-than 30d`:       {prints: `\A\z`, notes: `^No run .* 30d ago`},
	`rm --older-than 30d --yes`: {prints: `\A\z`, before: func(w docsWorld) { w.Run("run", w.flow("steps: [log: x]"), "--id", "young").Want(0) }, did: lists("young", true, "runs")},

	// fleets.md
	`compact %5 --prompt "Read NOTES.md, and go on." --wait`: {prints: ` compact +%5 +done +1000 `, did: prompted("Read NOTES.md, and go on.")},
	`compact --over 400000`:                                  {prints: `\AJOB .*\n\z`},
	`goal %5 "All tests pass"`:                               {prints: ` goal +%5 `},
	`jobs`:                                                   {prints: ` compact +%5 +done .*\n.* goal +%5 `},
	`msg send reviewer "The branch is ready" --no-wait`:      {prints: `^queued m-\w+$`, did: prompted("The branch is ready")},
	`msg send %5 "Leave the generated files out" --steer`:    {prints: `^delivered m-\w+$`, did: prompted("Leave the generated files out")},
	`msg last reviewer -n 3`:                                 {prints: `\ADone.\s+---\s+Done.\s+---\s+Done.\s*\z`},

	// mux.md
	`mux send %5 "Review this plan" --await`:          {quoted: true, did: prompted("Review this plan")},
	`mux send %5 - < prompt.md`:                       {quoted: true, did: prompted("A prompt")},
	`mux send %5 --key Down --key Enter --answer`:     {prints: `^sent %5$`},
	`mux await %5 --until idle,waiting --timeout 600`: {prints: `^idle$`},
	`mux await --any %1 %5 %9 --file result.json`:     {prints: `^idle %[159]$`},
	`mux await %5 --ready`:                            {prints: `^ready %5 `},
	`mux panes`:                                       {quoted: true, prints: ` %5 .* idle .* claude `},
	`mux sessions --all`:                              {quoted: true, prints: `^5 +user +0 +1 `},
	`mux process %5`:                                  {prints: `^Pane %5 (?s:.*)\[agent\]`},
	`mux new scratch --ephemeral`:                     {quoted: true, did: lists("scratch", true, "mux", "servers")},
	`mux servers`:                                     {quoted: true, prints: `^scratch .* yes +yes\nwork .* no +yes$`},
	`mux reap --ephemeral --yes`: {prints: `^scratch +kill +ephemeral\s+killed 1,`, did: func(w docsWorld, _ testrig.Result) {
		equal(w.t, "scratch is alive", w.Exec(w.TmuxCommand("scratch", "has-session")).Code == 0, false)
		w.Tmux("work", "has-session")
	}},
	`mux snapshot save work`: {quoted: true},
	`mux snapshot list work`: {prints: `^work +live `},
	`mux snapshot show work`: {prints: `^work at \d+(?s:.*)^work +0:`},
	`mux snapshot restore work`: {
		before: func(w docsWorld) { w.killServer("work") },
		prints: `^restored work$`,
		did:    func(w docsWorld, _ testrig.Result) { w.Tmux("work", "has-session", "-t", "=work") },
	},
	`mux run build "make test" || echo "failed with $?"`: {prints: `\A\s*\z`, did: func(w docsWorld, _ testrig.Result) {
		contains(w.t, w.Read(w.toolLog()), "make test")
	}},
	`mux run server "npm run dev &"`:                      {did: func(w docsWorld, _ testrig.Result) { w.Pane("default", "%3").WaitFor("Listening on 3000") }},
	`mux wait server --until "Listening on" --timeout 30`: {prints: `Listening on 3000`},
	`setup claude`: {
		before: func(w docsWorld) { w.Run("setup", "claude", "--undo", "--yes").Want(0) },
		prints: `^\+.* hook claude --from-settings`,
		did:    setUp(false),
	},
	`setup claude --yes`:        {prints: `^\+.* hook claude --from-settings`, did: setUp(true)},
	`setup claude --undo --yes`: {prints: `^-.* hook claude --from-settings`, did: setUp(false)},
}

// prompted checks that the agent gets a prompt with a text in it.
func prompted(text string) func(docsWorld, testrig.Result) {
	return func(w docsWorld, _ testrig.Result) {
		w.Wait("the agent to get "+text, func() bool {
			return slices.ContainsFunc(w.claude.Prompts(), func(prompt string) bool { return strings.Contains(prompt, text) })
		})
	}
}

// lists checks whether the output of another command has a text.
func lists(text string, want bool, args ...string) func(docsWorld, testrig.Result) {
	return func(w docsWorld, _ testrig.Result) {
		equal(w.t, strings.Join(args, " ")+" lists "+text, strings.Contains(w.Run(args...).Want(0).Stdout, text), want)
	}
}

func setUp(want bool) func(docsWorld, testrig.Result) {
	return func(w docsWorld, _ testrig.Result) {
		equal(w.t, "the settings file exists", w.Exists(w.Home+"/.claude/settings.json"), want)
	}
}
