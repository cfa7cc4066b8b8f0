package workflow

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Scope holds the names that expressions see. Like all data of a flow, its
// values are nil, string, bool, int, float64, []any or map[string]any.
type Scope map[string]any

// EncodeJSON is json.Marshal without the escapes meant for HTML.
func EncodeJSON(v any) ([]byte, error) {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), err
}

// decodeJSON decodes into a flow's data, in which a whole number is an int.
func decodeJSON(text []byte) (any, error) {
	if !json.Valid(text) {
		return nil, json.Unmarshal(text, new(any))
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var v any
	if err := decoder.Decode(&v); err != nil {
		return nil, err
	}
	return normalize(v)
}

// normalize copies any value that an expression can produce into a flow's data.
func normalize(v any) (any, error) {
	switch v := v.(type) {
	case nil, bool, int:
		return v, nil
	case string:
		if !utf8.ValidString(v) {
			return nil, errors.New("the value is not valid UTF-8 text")
		}
		return v, nil
	case json.Number:
		if i, err := strconv.Atoi(v.String()); err == nil {
			return i, nil
		}
		f, _ := v.Float64() // out of range gives an infinity
		return normalize(f)
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil, fmt.Errorf("the value is %v, not a number that can be used", v)
		}
		if v == math.Trunc(v) && math.Abs(v) < 1<<53 {
			return int(v), nil
		}
		return v, nil
	case time.Time:
		return v.Format(time.RFC3339), nil
	case fmt.Stringer:
		return v.String(), nil
	}
	return normalizeOther(reflect.ValueOf(v))
}

func normalizeOther(v reflect.Value) (_ any, err error) {
	switch {
	case v.CanInt():
		return int(v.Int()), nil
	case v.CanUint():
		return normalize(float64(v.Uint()))
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		list := make([]any, v.Len())
		for i := range list {
			if list[i], err = normalize(v.Index(i).Interface()); err != nil {
				return nil, err
			}
		}
		return list, nil
	case v.Kind() == reflect.Map:
		object := make(map[string]any, v.Len())
		for key, value := range v.Seq2() {
			if object[fmt.Sprint(key.Interface())], err = normalize(value.Interface()); err != nil {
				return nil, err
			}
		}
		return object, nil
	}
	return nil, fmt.Errorf("a value of type %s cannot be used in a flow", v.Type())
}

// AsText is how a value reads in text: nil is empty, and a list or a map is JSON.
func AsText(v any) string {
	switch v := v.(type) {
	case nil:
		return ""
	case string:
		return v
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	text, err := EncodeJSON(v)
	if err != nil {
		return fmt.Sprint(v)
	}
	return string(text)
}

// show quotes a value in a message.
func show(v any) string {
	switch v := v.(type) {
	case nil:
		return "nil"
	case string:
		return strconv.Quote(shorten(v, 40))
	}
	return shorten(AsText(v), 40)
}

func parseInt(text string) (int, error) {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil {
		return 0, fmt.Errorf("must be a whole number, not %s", show(text))
	}
	return n, nil
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true":
		return true, nil
	case "false":
		return false, nil
	}
	return false, fmt.Errorf("must be true or false, not %s", show(text))
}

func parseDuration(text string) (time.Duration, error) {
	text = strings.TrimSpace(text)
	spelled := text
	if strings.Trim(text, "0123456789.") == "" {
		spelled += "s"
	}
	d, err := time.ParseDuration(spelled)
	if err != nil || d < 0 {
		return 0, fmt.Errorf("must be a time such as 90s, 10m or 1h30m, not %s", show(text))
	}
	return d, nil
}
