package launch

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

// JSON writes a value that holds only strings, lists and objects.
func JSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // no such value fails
	return strings.TrimSuffix(text.String(), "\n")
}

// Object reads a JSON object of the user's, which may be missing.
func Object(text []byte) (map[string]json.RawMessage, error) {
	var members map[string]json.RawMessage
	if text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff"))); len(text) > 0 {
		if err := json.Unmarshal(text, &members); err != nil {
			return nil, fmt.Errorf("not a JSON object: %w", err)
		}
	}
	if members == nil {
		members = map[string]json.RawMessage{}
	}
	return members, nil
}

// Appended adds an element to a JSON list of the user's, which may be missing.
func Appended(list json.RawMessage, element string) (json.RawMessage, error) {
	var elements []json.RawMessage
	if list != nil {
		if err := json.Unmarshal(list, &elements); err != nil {
			return nil, fmt.Errorf("not a JSON list: %w", err)
		}
	}
	return json.RawMessage(JSON(append(elements, json.RawMessage(element)))), nil
}
