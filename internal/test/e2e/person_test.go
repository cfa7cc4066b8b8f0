package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/test/testrig"
)

var personSeeds = flag.Int("people", 2, "how many seeds TestNothingOfAPersonsIsLostOrCommittedUnasked tries")

// person edits files and runs git beside a run. Each of their edits is a line that nobody else writes.
type person struct {
	rig
	random *rand.Rand
	edits  map[string]string // the file of each line
	given  []string          // the lines that they have included, or committed themselves
	diary  []string
}

func (p *person) act() {
	line := fmt.Sprintf("mine%d.", len(p.diary))
	file := []string{"shared", "other", "new"}[p.random.IntN(3)]
	edit := fmt.Sprintf("{ echo %s; cat %s 2>/dev/null || true; } >../edit; cp ../edit %[2]s", line, file)
	script := []string{
		edit, edit, edit + "; git add " + file, edit + "; git add -N " + file,
		fmt.Sprintf("echo %s >%[1]s; git add %[1]s; git commit -qm Mine %[1]s", line),
		"git switch -qc " + line + "b", "git add -A", "git reset -q", "git gc -q --prune=now",
	}[p.random.IntN(9)]
	if strings.HasPrefix(script, edit) {
		p.edits[line] = file
	}
	p.diary = append(p.diary, script)
	p.sh(script)
}

// The flow stops between its steps, and each time the person does a few things and answers at random.
func TestNothingOfAPersonsIsLostOrCommittedUnasked(t *testing.T) {
	t.Parallel()
	for seed := range *personSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			p := &person{rig: rig{testrig.New(t), t}, random: rand.New(rand.NewPCG(uint64(seed), 1)), edits: map[string]string{}}
			defer func() {
				if t.Failed() {
					t.Log(strings.Join(p.diary, "\n"))
				}
			}()
			p.sh("seq 9 >shared; seq 9 >other; git add .; git commit -qm Files")
			if seed%2 == 1 {
				p.hook("pre-commit", `[ -z "$RKFLOW_COMMIT" ] || git add -A`)
			}
			p.flow(`
steps:
  - max: 2
    loop:
      - run: echo work${{ loop.round }} | tee -a shared >work${{ loop.round }}
      - human: pause
      - {run: date +%N >litter, litter: true}
      - {id: c, checkpoint: true}
      - human: pause
      - {commit: Run, of: "${{ steps.c.commit }}"}
`)
			p.act()
			result := p.run()
			for ; result.Code == 3; result = p.resume() {
				q, answer := p.status().Pending[0], "go"
				switch {
				case q.Question == "pause":
					p.act()
					p.act()
				case slices.Contains(q.Choices, "continue"):
					answer = "continue"
				default:
					answer = []string{"include", "leave"}[p.random.IntN(2)]
				}
				for line, file := range p.edits {
					if answer == "include" && strings.Contains(q.Question+"\n", " "+file+"\n") {
						p.given = append(p.given, line)
					}
				}
				p.diary = append(p.diary, fmt.Sprintf("%s: %s", q.Question, answer))
				p.Run("answer", "r", answer).Want(0)
			}
			result.Want(0)
			history := p.Git("log", "-p", "--branches", "--grep=^Run$")
			for line, file := range p.edits {
				contains(t, p.Read(file), line)
				if inHistory := strings.Contains(history, "+"+line); inHistory && !slices.Contains(p.given, line) {
					t.Errorf("%s was committed unasked", line)
				}
			}
			contains(t, p.Git("show", "HEAD:shared"), "work1\nwork2")
			equal(t, "the run's commits have litter, or undo the person's", strings.Contains(history, "litter") || strings.Contains(history, "\n-mine"), false)
			equal(t, "the index would undo the work", strings.Contains(p.Git("diff", "--cached"), "\n-work"), false)
		})
	}
}
