package flowtest

import (
	"fmt"
	"strings"

	"github.com/rkflow/rkflow/internal/text"
)

// String gives a line for each case, what is wrong with those that failed, and the steps that none reaches.
func (r Report) String() string {
	var b strings.Builder
	for _, c := range r.Cases {
		if c.OK {
			fmt.Fprintf(&b, "ok    %s\n", c.Name)
		} else {
			fmt.Fprintf(&b, "FAIL  %s\n%v\n", c.Name, c.Problems)
		}
	}
	for _, s := range r.Unreached {
		fmt.Fprintf(&b, "%s: no case reaches %s (%s)\n", s.Pos, s.Step, s.Title)
	}
	fmt.Fprintf(&b, "%s: %d passed, %d failed", r.File, len(r.Cases)-r.Failed(), r.Failed())
	if len(r.Unreached) == 0 {
		b.WriteString("; every step is reached")
	}
	return text.Safe(b.String() + "\n")
}
