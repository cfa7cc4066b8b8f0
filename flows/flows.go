// Package flows holds the built-in flows.
package flows

import "embed"

// Files holds each flow as NAME.yaml, with its tests as NAME.test.yaml, its parts as NAME.PART.yaml and its long prompts as NAME.AGENT.md.
//
//go:embed *.yaml *.md
var Files embed.FS
