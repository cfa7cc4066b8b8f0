package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow"
)

// envelope is the one document that --json prints.
type envelope struct {
	OK     bool       `json:"ok"`
	Error  *jsonError `json:"error,omitempty"`
	Result any        `json:"result,omitempty"`
}

type jsonError struct {
	Code     string            `json:"code"`
	Message  string            `json:"message"`
	Hint     string            `json:"hint,omitempty"`
	Reason   string            `json:"reason,omitempty"`
	Problems workflow.Problems `json:"problems,omitempty"`
}

func printJSON(w io.Writer, value any, indent string) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	return encoder.Encode(value)
}

// failure is an error with what to do about it, and a word for scripts.
type failure struct {
	error
	hint, reason string
}

func (f failure) Unwrap() error { return f.error }

// partial is an error of a command that has a result all the same.
type partial struct {
	error
	result any
}

func (p partial) Unwrap() error { return p.error }

// exit is an exit code whose cause has been shown.
type exit int

func (e exit) Error() string { return fmt.Sprint("exit code ", int(e)) }

// coded is an error with an exit code of its own.
type coded struct {
	error
	code int
}

func (c coded) Unwrap() error { return c.error }

func usage(err error) error {
	if err == nil {
		return nil
	}
	return coded{err, 2}
}

func usagef(format string, args ...any) error { return usage(fmt.Errorf(format, args...)) }

// exitCode shows an error, and gives the process's exit code.
func exitCode(err error, asJSON bool) int {
	if code, shown := errors.AsType[exit](err); shown || err == nil {
		return int(code)
	}
	f, _ := errors.AsType[failure](err)
	e := jsonError{Code: "operational", Message: err.Error(), Hint: f.hint, Reason: f.reason}
	e.Problems, _ = errors.AsType[workflow.Problems](err)
	code := 1
	if c, ok := errors.AsType[coded](err); ok {
		code = c.code
	} else if e.Problems != nil || errors.Is(err, mux.ErrUsage) || errors.Is(err, state.ErrBadAnswer) {
		code = 2
	}
	if code == 2 {
		e.Code = "usage"
	}
	if e.Problems != nil {
		fmt.Fprintln(os.Stderr, text.Safe(e.Message))
	} else {
		fmt.Fprintln(os.Stderr, "Error:", text.Safe(e.Message))
	}
	if e.Hint != "" {
		fmt.Fprintln(os.Stderr, "Hint:", text.Safe(e.Hint))
	}
	if asJSON {
		p, _ := errors.AsType[partial](err)
		_ = printJSON(os.Stdout, envelope{Error: &e, Result: p.result}, "  ")
	}
	return code
}
