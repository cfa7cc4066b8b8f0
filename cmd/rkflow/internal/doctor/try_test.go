package doctor

import (
	"fmt"
	"testing"
)

func TestATrialSaysOnlyWhatWasSeen(t *testing.T) {
	for want, got := range map[string]trial{
		"[ok ok ok]":       {Reply: "Ready.", asked: true, ran: true, Long: "timed out after 15s"},
		"[fail]":           {Turn: "it died"},
		"[note note note]": {Reply: "$ "},
		"[ok fail fail]":   {Reply: "READY", ran: true, Long: "timed out after 15s", After: "timed out after 1m"},
		"[ok fail note]":   {Reply: "READY", asked: true},
	} {
		var levels []Level
		for _, f := range got.findings() {
			levels = append(levels, f.Level)
		}
		if fmt.Sprint(levels) != want {
			t.Errorf("%+v gives %v, want %s", got, got.findings(), want)
		}
	}
}
