package main

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/urfave/cli/v2"
)

// version is set by a release's linker flags.
var version string

// currentVersion is the release's version, else the module's as Go recorded it.
func currentVersion() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(version, build.Main.Version, "(devel)")
	}
	return cmp.Or(version, "(devel)")
}

func versionCommand() *cli.Command {
	return &cli.Command{
		Name:  "version",
		Usage: "print rkflow's version",
		Description: `The same as --version.

  rkflow version --json`,
		Action: func(ctx *cli.Context) error {
			v := struct {
				Version  string `json:"version"`
				Go       string `json:"go"`
				Platform string `json:"platform"`
			}{currentVersion(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
			return call{Context: ctx}.say(v, "rkflow %s (%s, %s)", v.Version, v.Go, v.Platform)
		},
	}
}
