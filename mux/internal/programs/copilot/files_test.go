package copilot

import (
	"testing"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/transcript"
)

func TestKindsOfError(t *testing.T) {
	for data, want := range map[string]programs.Cause{
		`{"errorType": "query", "message": "400 no such model", "statusCode": 400}`: "",
		`{"errorType": "query", "message": "503 x", "statusCode": 503}`:             programs.Passing,
		`{"errorType": "authentication", "message": "x"}`:                           programs.Login,
		`{"errorType": "quota", "message": "x", "statusCode": 402}`:                 programs.Credit,
	} {
		r, _ := transcript.Decode[record]([]byte(`{"type": "session.error", "data": ` + data + `}`))
		if e := r.event(); e.Kind != programs.Failed || e.Cause != want {
			t.Errorf("%s reads %+v", data, e)
		}
	}
}
