package workflow

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// In a command § is the value, and in want it is the value's text.
type shellCase struct {
	command, want string
	bashOnly      bool
}

func shellCases() []shellCase {
	return []shellCase{
		{command: `printf '[%s]' § a§b "c §" 'd § $x'`, want: "[§][a§b][c §][d § $x]"},
		{command: "x=§; printf %s \"$x$(printf %s. §)`printf %s. §`${u:-§}\" ${u:-§} # §", want: "§§.§.§§"},
		{command: "cat <<E\n§ $((1+1))\nE\ncat <<-'E'\n\t$x \\ `y` §\n\tE\necho $((2))", want: "§ 2\n$x \\ `y` §\n2\n"},
		{command: "case §. in §.) for w in §; do printf %s \"$w\"; done;; esac", want: "§"},
		{command: `printf %s $'\t§\t'; cat <<<§`, want: "\t§\t§\n", bashOnly: true},
	}
}

func shellFlow(command string) string {
	return fmt.Sprintf("inputs: {v: {}}\nsteps: [{run: %q}]", strings.ReplaceAll(command, "§", "${{ inputs.v }}"))
}

func runShell(t *testing.T, shell, command string, value any) (string, error) {
	t.Helper()
	options, err := mustLoad(t, shellFlow(command)).Steps[0].Options(Scope{"inputs": map[string]any{"v": value}})
	if err != nil {
		return "", err
	}
	run, _ := options.(runOptions)
	cmd := exec.CommandContext(t.Context(), shell, "script")
	cmd.Dir, cmd.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C.UTF-8"}
	if err := os.WriteFile(filepath.Join(cmd.Dir, "script"), []byte(run.Command.Script), 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestValuesStayData(t *testing.T) {
	values := []string{"", "a  * 'b' \"c\" $(echo no) `echo no` ${{ x }} $HOME \\", "\nE\n\t-n; exit 3\r\n\n", "'7 \\c \\n %s ) .", "\x01\x7f\\", "é\u2028\x01\x7f!'\\''"}
	for _, shell := range []string{"bash", "sh"} {
		for _, c := range shellCases() {
			for _, value := range values {
				if c.bashOnly && shell != "bash" {
					continue
				}
				if got, err := runShell(t, shell, c.command, value); err != nil || got != strings.ReplaceAll(c.want, "§", value) {
					t.Errorf("%s: %s with %q: got %q, %v", shell, c.command, value, got, err)
				}
			}
		}
		big := strings.Repeat("it's a líne of some thirty bytes\n", 30_000)
		if got, err := runShell(t, shell, "printf %s §", big); err != nil || got != big {
			t.Errorf("%s: got %d of %d bytes, %v", shell, len(got), len(big), err)
		}
		for want, list := range map[string][]any{`[a b][1][["a b",1]]`: {"a b", 1}, "[[]]": {}} {
			if got, err := runShell(t, shell, `printf '[%s]' § "§"`, list); err != nil || got != want {
				t.Errorf("%s: got %q, %v", shell, got, err)
			}
		}
	}
}

func TestValuesThatCannotBeData(t *testing.T) {
	for _, command := range []string{"echo $((§))", "[[ § -eq 1 ]]", "x=abc; echo ${x:§}", "a[§]=1", "declare -i n=§"} {
		if _, err := runShell(t, "bash", command, "a[$(echo no)]"); !strings.Contains(fmt.Sprint(err), "arithmetic") {
			t.Errorf("%s: %v", command, err)
		}
		if _, err := runShell(t, "bash", command, 1); err != nil {
			t.Errorf("%s: %v", command, err)
		}
	}
	if _, err := runShell(t, "bash", "echo §", "a\x00"); !strings.Contains(fmt.Sprint(err), "NUL") {
		t.Errorf("got %v", err)
	}
}
