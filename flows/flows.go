// Package flows holds the built-in flows.
package flows

import "embed"

// Files holds each flow as NAME.yaml, with its tests as NAME.test.yaml.
//
//go:embed *.yaml
var Files embed.FS
