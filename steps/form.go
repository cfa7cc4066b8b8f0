package steps

import (
	"fmt"
	"strings"

	"github.com/rkflow/rkflow/workflow"
)

// form is the shape that an ask wants its reply in.
type form struct {
	verdicts []string
	schema   workflow.JSONSchema
}

// instruction is what is added to the prompt. No line of it is a verdict, in case the agent echoes it.
func (f form) instruction() string {
	var b strings.Builder
	if !f.schema.IsZero() {
		fmt.Fprintf(&b, "\n\nGive your answer as one JSON value, in a code block, that fits this JSON Schema: %s (end of the schema).", f.schema)
	}
	if len(f.verdicts) > 0 {
		fmt.Fprintf(&b, "\n\nEnd your reply with a line of its own: \"VERDICT: %s\". Write nothing after it.", strings.Join(f.verdicts, `" or "VERDICT: `))
	}
	return b.String()
}

// read fills in a result's verdict and data from a reply.
func (f form) read(reply string, result *askResult) (err error) {
	if len(f.verdicts) > 0 {
		if result.Verdict, err = readVerdict(reply, f.verdicts); err != nil {
			return err
		}
	}
	if !f.schema.IsZero() {
		result.Data, err = readData(reply, f.schema)
	}
	return err
}
