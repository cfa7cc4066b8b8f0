package engine

import (
	"encoding/json"
	"testing"
)

func TestAStoredRulingIsReadInBothItsForms(t *testing.T) {
	for stored, want := range map[string]ruling{
		`3`: {Answer{Choice: "more"}, 3},
		`{"choice": "accept", "by": "ann", "note": "fine", "more": 0}`: {Answer{"accept", "fine", "ann"}, 0},
	} {
		var got ruling
		if err := json.Unmarshal([]byte(stored), &got); err != nil || got != want {
			t.Errorf("%s: got %+v, %v", stored, got, err)
		}
	}
}
