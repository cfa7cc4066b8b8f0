package workflow

import (
	"testing"

	"github.com/expr-lang/expr"
)

func TestFunctionsKeepAFlowsData(t *testing.T) {
	for source, want := range map[string]string{
		`fromJSON("5") % 2`:                                     "1",
		`"#" + string(fromJSON("[1234567]")[0])`:                "#1234567",
		`fromJSON("9007199254740993")`:                          "9007199254740993",
		`fromJSON("1.5")`:                                       "1.5",
		`let g = groupBy([1, 2, 3], # % 2); map(keys(g), g[#])`: "[[2],[1,3]]",
		`toPairs({z: 1, a: 2})`:                                 `[["a",2],["z",1]]`,
	} {
		program, err := expr.Compile(source, exprOptions()...)
		if err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		if got, err := (&Expr{source, program}).Eval(Scope{}); err != nil || AsText(got) != want {
			t.Errorf("%s gives %s, %v; want %s", source, AsText(got), err, want)
		}
	}
}
