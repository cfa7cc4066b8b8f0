package workflow

import (
	"errors"
	"fmt"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"
)

// Expr is a checked expression.
type Expr struct {
	source  string
	program *vm.Program
}

func (e *Expr) String() string { return strings.TrimSpace(e.source) }

// Eval works the expression out. The result shares no list or map with the scope.
func (e *Expr) Eval(scope Scope) (any, error) {
	v, err := expr.Run(e.program, map[string]any(scope))
	if err == nil {
		v, err = normalize(v)
	}
	if err != nil {
		message, _ := exprError(err)
		return nil, fmt.Errorf("in ${{ %s }}: %s", shorten(e.String(), 80), message)
	}
	return v, nil
}

// Test works a condition out.
func (e *Expr) Test(scope Scope) (bool, error) {
	v, err := e.Eval(scope)
	b, ok := v.(bool)
	if err == nil && !ok {
		err = fmt.Errorf("the condition %s must be true or false, not %s", shorten(e.String(), 80), show(v))
	}
	return b, err
}

// exprError returns an error's message without the library's picture of the
// source, and the character that it is about.
func exprError(err error) (message string, at int) {
	if e, ok := errors.AsType[*file.Error](err); ok {
		return e.Message, e.From
	}
	return err.Error(), 0
}
