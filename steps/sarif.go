package steps

import (
	"context"
	"os"
	"path/filepath"

	"github.com/rkflow/rkflow/internal/findings"
	"github.com/rkflow/rkflow/workflow/engine"
)

type sarifOptions struct {
	Path       string   `flow:"sarif,required" doc:"The file, relative to the run's directory"`
	Findings   []string `flow:"findings" doc:"The findings, as a findings step gives them"`
	Incomplete string   `flow:"incomplete" doc:"Why the review did not finish, if it did not"`
}

func (w *World) sarif() engine.Step {
	return engine.Define("sarif", "Writes findings to a file as SARIF 2.1.0, for code scanning.",
		func(ctx context.Context, c *engine.Call, o sarifOptions) (nothing, error) {
			found, err := decodeEach[findings.Finding](o.Findings, "finding")
			if err != nil {
				return nothing{}, err
			}
			log, err := findings.SARIF(found, o.Incomplete)
			if err != nil {
				return nothing{}, err
			}
			return effect(ctx, w, c, Request{Kind: "sarif", Text: o.Path}, func(context.Context, site) (nothing, error) {
				path := o.Path
				if !filepath.IsAbs(path) {
					path = filepath.Join(c.Dir(), path)
				}
				if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
					return nothing{}, err
				}
				return nothing{}, os.WriteFile(path, log, 0o666)
			})
		})
}
