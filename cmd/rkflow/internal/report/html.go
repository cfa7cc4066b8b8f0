package report

import (
	"crypto/sha256"
	_ "embed" // the page and its style
	"encoding/base64"
	"html/template"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/rkflow/rkflow/cmd/rkflow/internal/view"
	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/internal/usage"
	"github.com/rkflow/rkflow/state"
)

var (
	//go:embed page.html
	page string
	//go:embed page.css
	style string
)

// HTML writes the report as a page that needs nothing beside it.
func (r *Report) HTML(w io.Writer) error {
	css := strings.ReplaceAll(style, "\r", "") // a browser hashes it with plain line ends
	hash := sha256.Sum256([]byte(css))
	t, err := template.New("page").Funcs(template.FuncMap{
		"style": func() template.CSS { return template.CSS(css) },
		"policy": func() string {
			return "default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'"
		},
		"safe":     func(s string) string { return strings.Trim(text.Safe(s), "\n") },
		"exact":    func(s string) string { return text.Exact(strings.ReplaceAll(s, "\r\n", "\n")) },
		"line":     func(s string) string { return text.Line(s, 120) },
		"clock":    func(t time.Time) string { return t.Local().Format(time.TimeOnly) },
		"date":     func(t time.Time) string { return t.Local().Format("Mon 2 Jan 2006, 15:04 MST") },
		"count":    usage.Count,
		"spent":    view.Spent,
		"plural":   plural,
		"duration": view.Duration,
		"outputs":  view.Outputs,
		"menu":     state.Menu,
	}).Parse(page)
	if err != nil {
		return err
	}
	return t.Execute(w, r)
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
