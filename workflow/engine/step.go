package engine

import (
	"context"

	"github.com/rkflow/rkflow/workflow"
)

// Step is an effect step: its declaration and the function that carries it out.
type Step struct {
	workflow.Spec
	run func(ctx context.Context, c *Call, options any) (any, error)
}

// Define declares a step. O and R are tagged as [workflow.Spec] describes.
//
// An attempt that a crash cut short calls run again from its start, so run
// must reach the world only through [Do], in the same order each time. An
// attempt that ended is never run again. When run returns an error the step
// fails, and keeps the R that came with it.
func Define[O, R any](verb, doc string, run func(ctx context.Context, c *Call, opts O) (R, error)) Step {
	var options O
	var result R
	return Step{
		Spec: workflow.Spec{Verb: verb, Doc: doc, Options: options, Result: result},
		run: func(ctx context.Context, c *Call, options any) (any, error) {
			opts, ok := options.(O)
			if !ok {
				return nil, Abort(errOtherSpecs(verb))
			}
			return run(ctx, c, opts)
		},
	}
}

// Specs returns the steps' declarations, for [workflow.Loader].
func Specs(steps []Step) []workflow.Spec {
	specs := make([]workflow.Spec, len(steps))
	for i, s := range steps {
		specs[i] = s.Spec
	}
	return specs
}
