package steps

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/workflow"
)

// wholeAnswer ends the complaint about a reply with rival answers. It goes into the second
// question, to which a model might otherwise reply with its example, or with a correction alone.
const wholeAnswer = "; none of them is kept, so the real one is needed again in full, with every entry " +
	"that still holds, and with no example or draft beside it"

// readData reads the one answer in a reply that fits a schema. It never picks
// among several: which is the answer and which an example is for the agent to say.
func readData(reply string, schema workflow.JSONSchema) (any, error) {
	values := jsonValues(reply)
	if len(values) > 1 {
		var echo any
		_ = json.Unmarshal([]byte(schema.String()), &echo) // a schema is JSON
		values = slices.DeleteFunc(values, func(v jsonValue) bool { return reflect.DeepEqual(v.data, echo) })
	}
	fitting := slices.DeleteFunc(slices.Clone(values), func(v jsonValue) bool { return v.broken || schema.Validate(v.data) != nil })
	surest := inCode
	for _, v := range fitting {
		surest = max(surest, min(v.setting, inProse))
	}
	incidental := func(v jsonValue) bool {
		return v.setting < surest || slices.ContainsFunc(fitting, func(whole jsonValue) bool { return hasPart(whole.data, v.data) })
	}
	values = slices.DeleteFunc(values, incidental)
	var answers []any
	for _, v := range fitting {
		if !incidental(v) && !slices.ContainsFunc(answers, func(a any) bool { return reflect.DeepEqual(a, v.data) }) {
			answers = append(answers, v.data)
		}
	}
	if len(answers) > 1 {
		return nil, fmt.Errorf("the reply holds %d different answers that fit the schema%s", len(answers), wholeAnswer)
	}

	// What comes last has to fit. Otherwise an example could stand in for an answer with a mistake in it.
	last, found := lastValue(values)
	if !found {
		return nil, errors.New("the reply holds no valid JSON")
	} else if err := schema.Validate(last.data); err != nil {
		return nil, fmt.Errorf("the reply's JSON does not fit the schema: %w", err)
	}
	if slices.ContainsFunc(values, func(v jsonValue) bool {
		return fills(v.text, last.data) && !reflect.DeepEqual(v.data, last.data) || belongsIn(v.data, last.data, schema)
	}) {
		return nil, errors.New("the reply holds an empty answer, and one with entries that is not valid or does not fit the schema" + wholeAnswer)
	}
	return last.data, nil
}

// lastValue gives the last code block, else the last object or the longest list.
func lastValue(values []jsonValue) (last jsonValue, found bool) {
	for _, v := range slices.Backward(values) {
		if v.setting == inBlock {
			return v, !v.broken
		}
	}
	for _, v := range values {
		if !v.broken && (v.text[0] == '{' || len(v.text) > len(last.text)) {
			last, found = v, true
		}
	}
	return last, found
}

// hasPart reports whether an object or a list that is not empty is nested in another value.
func hasPart(whole, part any) bool {
	return len(children(part)) > 0 && slices.ContainsFunc(children(whole), func(child any) bool {
		return reflect.DeepEqual(child, part) || hasPart(child, part)
	})
}

func children(value any) []any {
	if object, ok := value.(map[string]any); ok {
		return slices.Collect(maps.Values(object))
	}
	list, _ := value.([]any)
	return list
}

// belongsIn reports whether a value is an entry, or a list of entries, for a list that an answer leaves empty.
func belongsIn(value, answer any, schema workflow.JSONSchema) bool {
	entries, isList := value.([]any)
	if !isList {
		entries = []any{value}
	}
	takes := func(with func(entry any) any) bool {
		// A list that takes any object tells nothing.
		return schema.Validate(with(map[string]any{})) != nil && slices.ContainsFunc(entries, func(entry any) bool {
			_, isObject := entry.(map[string]any)
			return isObject && schema.Validate(with(entry)) == nil
		})
	}
	object, _ := answer.(map[string]any)
	for key, list := range object {
		if isEmptyList(list) && takes(func(entry any) any {
			filled := maps.Clone(object)
			filled[key] = []any{entry}
			return filled
		}) {
			return true
		}
	}
	return isEmptyList(answer) && takes(func(entry any) any { return []any{entry} })
}

func isEmptyList(value any) bool {
	list, ok := value.([]any)
	return ok && len(list) == 0
}

// fills reports whether a text, which need not be valid JSON, has entries in a list that an answer leaves empty.
func fills(text string, answer any) bool {
	const entry = `\[\s*\{\s*[^\s.…]`
	if isEmptyList(answer) {
		return regexp.MustCompile(`^\s*` + entry).MatchString(text)
	}
	object, _ := answer.(map[string]any)
	for key, value := range object {
		if isEmptyList(value) && strings.Contains(text, key) && regexp.MustCompile(`"`+regexp.QuoteMeta(key)+`"\s*:\s*`+entry).MatchString(text) {
			return true
		}
	}
	return false
}
