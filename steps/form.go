package steps

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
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

// readVerdict reads only the last line that is not blank: an earlier one may be a quotation.
func readVerdict(reply string, words []string) (string, error) {
	const decoration = " \t*_`"
	reply = strings.TrimSpace(reply)
	line := reply[strings.LastIndexByte(reply, '\n')+1:]
	label, word, _ := strings.Cut(line, ":")
	if !strings.EqualFold(strings.Trim(label, decoration), "verdict") {
		return "", errors.New("the reply's last line is not a verdict")
	}
	bare := func(word string) string { return strings.Trim(word, decoration+".") }
	i := slices.IndexFunc(words, func(w string) bool { return strings.EqualFold(bare(w), bare(word)) })
	if i < 0 {
		return "", fmt.Errorf("the verdict %q is not one of: %s", bare(word), strings.Join(words, ", "))
	}
	return words[i], nil
}

// readData reads the reply's last JSON value: an earlier one may be a draft or an example.
func readData(reply string, schema workflow.JSONSchema) (any, error) {
	data, found := lastJSON(reply)
	if !found {
		return nil, errors.New("the reply holds no valid JSON")
	}
	if err := schema.Validate(data); err != nil {
		return nil, fmt.Errorf("the reply's JSON does not fit the schema: %w", err)
	}
	return data, nil
}

// lastJSON looks for the whole reply, else its last code block, else its last object or list.
func lastJSON(reply string) (data any, found bool) {
	if json.Unmarshal([]byte(reply), &data) == nil {
		return data, true
	}
	parts := strings.Split("\n"+reply, "\n```")
	for i := len(parts) - 2; i > 0; i-- {
		language, block, _ := strings.Cut(parts[i], "\n")
		if i%2 == 1 && json.Unmarshal([]byte(block), &data) == nil {
			return data, true
		} else if strings.EqualFold(strings.TrimSpace(language), "json") {
			return nil, false // a part of a broken value is not the answer
		}
	}
	longest := 0
	for rest := reply; strings.ContainsAny(rest, "{["); {
		rest = rest[strings.IndexAny(rest, "{["):]
		var value any
		var broken *json.SyntaxError
		decoder := json.NewDecoder(strings.NewReader(rest))
		switch err := decoder.Decode(&value); {
		case errors.As(err, &broken):
			rest = rest[max(1, int(broken.Offset)-1):]
		case err != nil:
			return data, found
		default:
			// Prose after the answer may hold a short one by chance, such as [1].
			if size := int(decoder.InputOffset()); rest[0] == '{' || size > longest {
				data, found, longest = value, true, size
			}
			rest = rest[decoder.InputOffset():]
		}
	}
	return data, found
}
