package report

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// inspector shows the report at a phone's width, opens all of it, and writes down what it finds.
const inspector = `<!doctype html><iframe src="/report" width="390" height="800" onload="
	const page = this.contentDocument, all = [...page.querySelectorAll('*')];
	for (const d of page.querySelectorAll('details')) d.open = true;
	const script = page.createElement('script');
	const found = {
		steps: page.querySelectorAll('.step').length,
		foreign: page.querySelectorAll('script, img, b b').length,
		asText: page.querySelector('.step .prose').textContent.includes('<img src=x>'),
		escapes: /[\x07\x1b\u202e]/.test(page.documentElement.textContent),
		styled: this.contentWindow.getComputedStyle(page.body).maxWidth != 'none',
		overflow: page.documentElement.scrollWidth > 390 || all.some(e => e.tagName == 'PRE' && e.scrollWidth > e.clientWidth),
		deadLinks: [...page.querySelectorAll('a')].filter(a => !page.getElementById(a.getAttribute('href').slice(1))).length,
	};
	script.textContent = 'document.ran = true';
	page.body.append(script);
	document.body.textContent = JSON.stringify({...found, scriptsRun: !!page.ran});
"></iframe>`

func TestInABrowser(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not installed")
	}
	var page strings.Builder
	if err := night(334, hostile).HTML(&page); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, map[string]string{"/": inspector, "/report": page.String()}[r.URL.Path])
	}))
	defer server.Close()

	home, _ := os.MkdirTemp("", "rk") // not t.TempDir: the browser's children may still write at the end
	defer os.RemoveAll(home)
	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--no-proxy-server", "--user-data-dir=" + home, "--dump-dom", server.URL}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, chromium, args...)
	cmd.Env, cmd.WaitDelay = append(os.Environ(), "HOME="+home), 5*time.Second
	out, err := cmd.Output()
	want := `{"steps":1002,"foreign":0,"asText":true,"escapes":false,"styled":true,"overflow":false,"deadLinks":0,"scriptsRun":false}`
	if !strings.Contains(string(out), want) {
		t.Errorf("%v\n got %s\nwant %s", err, out, want)
	}
}
