package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/rkflow/rkflow/workflow"
)

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// replaceLong passes each long string literal of some JSON through replace.
func replaceLong(text []byte, replace func(literal []byte) []byte) []byte {
	if len(text) < longText {
		return text
	}
	var out []byte
	done := 0
	for i := 0; i < len(text); i++ {
		if text[i] != '"' {
			continue
		}
		start := i
		for i++; text[i] != '"'; i++ {
			if text[i] == '\\' {
				i++
			}
		}
		if i-start >= longText {
			out = append(append(out, text[done:start]...), replace(text[start:i+1])...)
			done = i + 1
		}
	}
	return append(out, text[done:]...)
}

// clip cuts the long strings of a result short, for the log.
func clip(result json.RawMessage) json.RawMessage {
	return replaceLong(result, func(literal []byte) []byte {
		var text string
		if json.Unmarshal(literal, &text) != nil {
			return literal
		}
		short, _ := workflow.EncodeJSON(cut(text, longText)) // a string always encodes
		return short
	})
}

// cut gives the first characters of text.
func cut(text string, chars int) string {
	for i := range text {
		if chars--; chars < 0 {
			return text[:i] + "…"
		}
	}
	return text
}
