package steps

import (
	"encoding/json"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"
)

// jsonValue is a piece of a reply that is JSON, or begins as JSON does.
type jsonValue struct {
	text    string
	data    any
	broken  bool
	setting setting
}

// setting is where a value stands. The greater it is, the more surely the value is meant as JSON.
type setting int

const (
	inCode     setting = iota // such as items[0] or interface{}
	asFootnote                // such as [1] in a sentence
	inProse
	inBlock
)

// jsonValues gives the whole reply if that is JSON. Otherwise it gives the code blocks, and
// then all objects and lists, wherever they are. One that is nested in another is not listed.
func jsonValues(reply string) (values []jsonValue) {
	var data any
	if json.Unmarshal([]byte(reply), &data) == nil {
		return []jsonValue{{text: reply, data: data, setting: inBlock}}
	}
	parts := strings.Split("\n"+reply, "\n```")
	for i := 1; i < len(parts)-1; i++ {
		language, block, _ := strings.Cut(parts[i], "\n")
		v := jsonValue{text: block, setting: inBlock}
		v.broken = i%2 == 0 || json.Unmarshal([]byte(block), &v.data) != nil
		if !v.broken || strings.EqualFold(strings.TrimSpace(language), "json") {
			values = append(values, v)
		}
	}
	for at := 0; ; {
		skip := strings.IndexAny(reply[at:], "{[")
		if skip < 0 {
			return values
		}
		at += skip
		v, size := decodeValue(reply[at:])
		v.setting = settingOf(v, reply[:at], reply[at+size:])
		values = append(values, v)
		at += size
	}
}

// decodeValue reads the value that a text starts with, and says how far it has read.
func decodeValue(text string) (v jsonValue, size int) {
	decoder := json.NewDecoder(strings.NewReader(text))
	err := decoder.Decode(&v.data)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		end := min(int(syntax.Offset), len(text))
		return jsonValue{text: text[:end], broken: true}, max(1, end-1) // the byte at fault may open the next value
	} else if err != nil {
		return jsonValue{text: text, broken: true}, len(text)
	}
	v.text = text[:decoder.InputOffset()]
	return v, len(v.text)
}

// settingOf tells a value in prose from brackets that are JSON by chance.
func settingOf(v jsonValue, before, after string) setting {
	inner := children(v.data)
	if v.broken || len(inner) > 1 || len(inner) == 1 && (v.text[0] == '{' || len(children(inner[0])) > 0) {
		return inProse
	}
	previous, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	if v.text == "[ ]" || inWord(previous) || inWord(next) || strings.ContainsRune("])", previous) || strings.ContainsRune("[(*", next) && len(inner) == 0 && previous != '*' {
		return inCode
	}
	alone := (before == "" || previous == '\n') && (after == "" || next == '\n' || next == '\r')
	if len(inner) == 1 && !alone && strings.Trim(v.text, "[]0123456789") == "" {
		return asFootnote
	}
	return inProse
}
