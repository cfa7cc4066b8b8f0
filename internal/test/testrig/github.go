package testrig

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// GitHub is a mock of the REST API for the repository acme/app, to which the real gh talks over a socket.
// A request that it does not know, such as one to merge, fails the test.
type GitHub struct {
	Remote string // the bare repository behind origin, which refuses a forced push

	rig   *Rig
	mu    sync.Mutex
	state GitHubState
	jobs  []Job // a job's id is its place here, from 1
}

// GitHubState is all that the mock knows. Its functions are called with the mock locked, but for Intercept.
type GitHubState struct {
	Pulls    []Pull
	Comments []Comment
	Access   map[string]string         // a login's permission; "read" if it has none here
	Jobs     func(commit string) []Job // is asked at each look; if nil, one job passes
	PageSize int                       // if less than is asked for
	Requests []string                  // each as "METHOD /path"

	// Intercept, if set, answers in the API's place.
	Intercept func(w http.ResponseWriter, req *http.Request, api http.Handler)
}

// Pull is a pull request.
type Pull struct {
	Number  int       `json:"number"`
	URL     string    `json:"html_url"`
	State   string    `json:"state"`
	Title   string    `json:"title"`
	Body    string    `json:"body"`
	Created time.Time `json:"created_at"`
	Head    string    `json:"-"` // OWNER:BRANCH
	Base    string    `json:"-"`

	Mergeable *bool `json:"mergeable"`
}

// Comment is on every pull request. One with a Path is on a line, and one with a State is a review.
type Comment struct{ Login, Body, Path, State string }

// Job is a job of GitHub Actions. It is under way if it has no Conclusion.
type Job struct{ Name, Conclusion, Log string }

// GitHubHost is the one that gh keeps for development. Nothing meant for it can leave the machine.
const GitHubHost = "github.localhost"

// GitHub starts the mock, logs gh in to it, and gives Work the remote origin, with main pushed.
func (r *Rig) GitHub() *GitHub {
	r.t.Helper()
	g := &GitHub{Remote: filepath.Join(r.Root, "remote.git"), rig: r}
	socket := filepath.Join(r.Root, "github.sock")
	listener, err := net.Listen("unix", socket)
	r.check(err)
	api := g.routes()
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		g.Change(func(s *GitHubState) { s.Requests = append(s.Requests, req.Method+" "+req.URL.Path) })
		if intercept := g.State().Intercept; intercept != nil {
			intercept(w, req, api)
		} else {
			api.ServeHTTP(w, req)
		}
	})}}
	server.Start()
	r.t.Cleanup(server.Close)

	r.Link("gh", "gh")
	r.Write(filepath.Join(r.Home, ".config/gh/config.yml"), "version: \"1\"\nhttp_unix_socket: "+socket+"\n")
	r.Setenv("GH_HOST", GitHubHost)
	r.Setenv("GH_TOKEN", githubToken)
	r.Setenv("GH_TELEMETRY", "false")
	r.Setenv("RKFLOW_GITHUB_PAUSE", "20ms")
	r.Setenv("RKFLOW_CHECKS_APPEAR", "1ms")

	r.Git("clone", "-q", "--bare", "--template=", r.Work, g.Remote)
	r.Write(g.Remote+"/config", r.Read(g.Remote+"/config")+"[receive]\ndenyNonFastForwards = true\n")
	r.Write(".git/config", r.Read(".git/config")+fmt.Sprintf("[url %q]\npushInsteadOf = %s\n", g.Remote, g.URL("acme")))
	r.Git("remote", "add", "origin", g.URL("acme"))
	return g
}

const githubToken = "made-up"

// URL gives that of the repository, or of somebody's fork.
func (g *GitHub) URL(owner string) string { return "http://" + GitHubHost + "/" + owner + "/app.git" }

// Change changes what the mock knows.
func (g *GitHub) Change(change func(*GitHubState)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change(&g.state)
}

// State gives a copy of it.
func (g *GitHub) State() (s GitHubState) {
	g.Change(func(now *GitHubState) { s = *now; s.Pulls = slices.Clone(s.Pulls) })
	return s
}

// Count gives how many requests have started with a text, such as "POST".
func (g *GitHub) Count(start string) int {
	return len(slices.DeleteFunc(slices.Clone(g.State().Requests), func(r string) bool { return !strings.HasPrefix(r, start) }))
}

// Refuse answers with an error, as GitHub words one.
func Refuse(w http.ResponseWriter, status int, message string) {
	reply(w, status, map[string]string{"message": message})
}

func reply[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // gh may have been killed
}

// page gives the part of a list that a request asks for, and links to the next.
func page[T any](g *GitHub, w http.ResponseWriter, req *http.Request, all []T) []T {
	query := req.URL.Query()
	n, _ := strconv.Atoi(query.Get("page"))
	size, err := strconv.Atoi(query.Get("per_page"))
	if err != nil {
		size = 30
	}
	if n = max(n, 1); g.state.PageSize != 0 {
		size = min(size, g.state.PageSize)
	}
	if n*size < len(all) {
		query.Set("page", strconv.Itoa(n+1))
		w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, req.Host, req.URL.Path, query.Encode()))
	}
	return append([]T{}, all[min((n-1)*size, len(all)):min(n*size, len(all))]...)
}

func (g *GitHub) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, handle := range map[string]http.HandlerFunc{
		"GET /repos/{owner}/app": func(w http.ResponseWriter, req *http.Request) {
			reply(w, 200, map[string]string{"full_name": req.PathValue("owner") + "/app", "default_branch": "main"})
		},
		"GET ~/branches/{name...}": func(w http.ResponseWriter, req *http.Request) {
			if !g.has(req.PathValue("name")) {
				Refuse(w, 404, "Branch not found")
				return
			}
			reply(w, 200, map[string]string{"name": req.PathValue("name")})
		},
		"GET ~/pulls": func(w http.ResponseWriter, req *http.Request) {
			reply(w, 200, page(g, w, req, slices.DeleteFunc(slices.Clone(g.state.Pulls), func(p Pull) bool {
				return p.Head != req.FormValue("head") || p.State != "open" && req.FormValue("state") != "all"
			})))
		},
		"POST ~/pulls":              g.open,
		"GET ~/pulls/{n}":           g.pull,
		"PATCH ~/pulls/{n}":         g.pull,
		"GET ~/issues/{n}/comments": g.comments(func(c Comment) bool { return c.Path+c.State == "" }),
		"GET ~/pulls/{n}/comments":  g.comments(func(c Comment) bool { return c.Path != "" }),
		"GET ~/pulls/{n}/reviews":   g.comments(func(c Comment) bool { return c.State != "" }),
		"GET ~/collaborators/{login}/permission": func(w http.ResponseWriter, req *http.Request) {
			permission, known := g.state.Access[req.PathValue("login")]
			if !known {
				permission = "read"
			}
			reply(w, 200, map[string]string{"permission": permission})
		},
		"GET ~/commits/{commit}/check-runs": g.checkRuns,
		"GET ~/commits/{commit}/status": func(w http.ResponseWriter, _ *http.Request) {
			reply(w, 200, json.RawMessage(`{"state": "pending", "statuses": []}`)) // so GitHub says of a commit that has none
		},
		"GET ~/actions/runs": func(w http.ResponseWriter, _ *http.Request) {
			reply(w, 200, json.RawMessage(`{"workflow_runs": []}`))
		},
		"GET ~/actions/jobs/{id}/logs": func(w http.ResponseWriter, req *http.Request) {
			http.Redirect(w, req, "http://logs.localhost/log/"+req.PathValue("id"), http.StatusFound)
		},
		"GET /log/{id}": func(w http.ResponseWriter, req *http.Request) {
			id, _ := strconv.Atoi(req.PathValue("id"))
			w.Header().Set("Content-Type", "text/plain")
			fmt.Fprint(w, "\ufeff")
			for line := range strings.Lines(g.jobs[id-1].Log) {
				fmt.Fprint(w, "2026-01-02T03:04:05.6789012Z ", line)
			}
		},
		"/": func(w http.ResponseWriter, req *http.Request) {
			g.rig.t.Errorf("GitHub was asked to %s %s", req.Method, req.URL)
			Refuse(w, 404, "Not Found")
		},
	} {
		mux.HandleFunc(strings.Replace(pattern, "~", "/repos/acme/app", 1), func(w http.ResponseWriter, req *http.Request) {
			if login := req.Header.Get("Authorization"); login == "" && req.Method == "GET" { // the repository is public
				if req.Host != "logs.localhost" {
					w.Header().Set("X-RateLimit-Limit", "60")
				}
			} else if login != "token "+githubToken {
				Refuse(w, 401, "Bad credentials")
				return
			}
			g.Change(func(*GitHubState) { handle(w, req) })
		})
	}
	return mux
}

func (g *GitHub) has(branch string) bool {
	return g.rig.Command("git", "-C", g.Remote, "show-ref", "-q", "--verify", "refs/heads/"+branch).Run() == nil
}

// open does not refuse a second pull request for a head, as GitHub does while the first is open, so that a test sees the attempt.
func (g *GitHub) open(w http.ResponseWriter, req *http.Request) {
	var p struct{ Title, Body, Head, Base string }
	err := json.NewDecoder(req.Body).Decode(&p)
	if _, branch, _ := strings.Cut(p.Head, ":"); err != nil || p.Title == "" || len([]rune(p.Body)) > 65536 || !g.has(branch) || !g.has(p.Base) {
		Refuse(w, 422, "Validation Failed")
		return
	}
	n := len(g.state.Pulls) + 1
	g.state.Pulls = append(g.state.Pulls, Pull{n, fmt.Sprintf("http://%s/acme/app/pull/%d", GitHubHost, n), "open", p.Title, p.Body, time.Now(), p.Head, p.Base, nil})
	reply(w, 201, g.state.Pulls[n-1])
}

func (g *GitHub) pull(w http.ResponseWriter, req *http.Request) {
	n, _ := strconv.Atoi(req.PathValue("n"))
	if n < 1 || n > len(g.state.Pulls) {
		Refuse(w, 404, "Not Found")
	} else if p := &g.state.Pulls[n-1]; req.Method == "PATCH" && json.NewDecoder(req.Body).Decode(p) != nil {
		Refuse(w, 400, "Problems parsing JSON")
	} else {
		reply(w, 200, p)
	}
}

func (g *GitHub) comments(listed func(Comment) bool) http.HandlerFunc {
	type comment struct {
		ID    int               `json:"id"`
		Body  string            `json:"body"`
		Path  string            `json:"path,omitempty"`
		State string            `json:"state,omitempty"`
		User  map[string]string `json:"user"`
	}
	return func(w http.ResponseWriter, req *http.Request) {
		var all []comment
		for i, c := range g.state.Comments {
			user := map[string]string{"login": c.Login, "type": "User"}
			if strings.HasSuffix(c.Login, "[bot]") {
				user["type"] = "Bot"
			}
			if listed(c) {
				all = append(all, comment{i + 1, c.Body, c.Path, c.State, user})
			}
		}
		reply(w, 200, page(g, w, req, all))
	}
}

func (g *GitHub) checkRuns(w http.ResponseWriter, req *http.Request) {
	type run struct {
		ID         int    `json:"id"`
		Name       string `json:"name"`
		Status     string `json:"status"`
		Conclusion string `json:"conclusion,omitempty"`
	}
	jobs := []Job{{Name: "test", Conclusion: "success"}}
	if g.state.Jobs != nil {
		jobs = g.state.Jobs(req.PathValue("commit"))
	}
	var all []run
	for _, job := range jobs {
		if !slices.Contains(g.jobs, job) {
			g.jobs = append(g.jobs, job)
		}
		status := "completed"
		if job.Conclusion == "" {
			status = "in_progress"
		}
		all = append(all, run{slices.Index(g.jobs, job) + 1, job.Name, status, job.Conclusion})
	}
	reply(w, 200, map[string][]run{"check_runs": page(g, w, req, all)})
}
