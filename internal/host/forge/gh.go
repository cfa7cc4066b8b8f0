// Package forge talks to GitHub through the user's gh, which has their login and knows their repository.
package forge

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/fault"
	"github.com/rkflow/rkflow/internal/host/proc"
)

// Client calls the REST API, whose answers are the same in every version of gh.
type Client struct {
	Dir  string           // a checkout, by whose remotes gh fills in {owner} and {repo}
	Repo string           // if set, OWNER/NAME in their place: gh cannot follow a renamed repository's redirect with a body
	Hold *os.File         // a lock that each gh inherits, so that it is held until one that has outlived its runner ends
	Wait func(why string) // is told of a wait, and with "" of its end

	flags    []string      // more of gh api's
	patience time.Duration // bounds the waits of one call, if not usualPatience
}

// Error is an answer that trying again would not change.
type Error struct {
	Status  int // 0 if gh has refused by itself
	Message string
}

func (e *Error) Error() string { return "gh: " + e.Message }

// refusedWith reports whether the API has answered with one of some statuses.
func refusedWith(err error, statuses ...int) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(statuses, e.Status)
}

const repo = "repos/{owner}/{repo}/"

// response is one answer, or what is known of its lack.
type response struct {
	status int
	header textproto.MIMEHeader
	body   []byte
	said   string // by gh itself
}

func (c Client) once(ctx context.Context, method, path string, input any) (r response, err error) {
	if c.Repo != "" {
		path = strings.Replace(path, "{owner}/{repo}", c.Repo, 1)
	}
	limited, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(limited, "gh", append([]string{"api", "--include", "--method", method, path}, c.flags...)...)
	if input != nil {
		data, err := json.Marshal(input)
		if err != nil {
			return r, err
		}
		cmd.Args, cmd.Stdin = append(cmd.Args, "--input", "-"), bytes.NewReader(data)
	}
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = c.Dir, &stdout, &stderr, time.Second
	cmd.Env = append(os.Environ(), "GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "GH_FORCE_TTY=", "CLICOLOR_FORCE=", "NO_COLOR=1", "GH_DEBUG=")
	if proc.Detach(cmd); c.Hold != nil {
		cmd.ExtraFiles = []*os.File{c.Hold}
	}
	fault.Point("before a call of gh")
	err = cmd.Run()
	fault.Point("after a call of gh")
	if errors.Is(err, exec.ErrNotFound) {
		return r, &Error{Message: "it is not installed; see https://cli.github.com"}
	} else if ctx.Err() != nil {
		return r, context.Cause(ctx)
	} else if cmd.ProcessState == nil {
		return r, &Error{Message: err.Error()}
	}
	return parse(&stdout, stderr.String(), cmd.ProcessState.ExitCode()), nil
}

// parse reads what gh api --include has printed. The exit code is negative if gh was killed.
func parse(stdout io.Reader, stderr string, exit int) (r response) {
	r.said = strings.TrimSpace(strings.TrimPrefix(stderr, "gh: "))
	reader := textproto.NewReader(bufio.NewReader(stdout))
	if line, _ := reader.ReadLine(); strings.HasPrefix(line, "HTTP/") {
		_, _ = fmt.Sscanf(line[strings.IndexByte(line, ' ')+1:], "%d", &r.status)
		r.header, _ = reader.ReadMIMEHeader()
		r.body, _ = io.ReadAll(reader.R)
	}
	if exit < 0 {
		r.status, r.said = 0, "the connection was lost"
	} else if exit > 0 && r.status/100 == 2 { // the body was cut off, or gh would not print it
		r.status = 0
	}
	return r
}

// retryAfter says whether an answer is worth waiting out, and how long the server asks for.
func (r response) retryAfter(now time.Time) (wait time.Duration, passing bool) {
	if seconds, err := strconv.Atoi(r.header.Get("Retry-After")); err == nil && r.status >= 400 {
		return time.Duration(seconds) * time.Second, true
	}
	if r.status == 403 || r.status == 429 {
		if reset, err := strconv.ParseInt(r.header.Get("X-Ratelimit-Reset"), 10, 64); err == nil && r.header.Get("X-Ratelimit-Remaining") == "0" {
			return time.Unix(reset, 0).Sub(now), true
		}
		return time.Minute, r.status == 429 || bytes.Contains(r.body, []byte("rate limit"))
	}
	network := slices.ContainsFunc([]string{"connect", "dial ", "timeout", "EOF", "TLS", "stream error"}, func(word string) bool { return strings.Contains(r.said, word) })
	gitKilled := strings.Contains(r.said, "git: signal: ") // gh runs git to read the remotes
	return 0, r.status >= 500 || r.status == 0 && (network || gitKilled)
}

// usualPatience outlasts GitHub's rate limits, which end within an hour.
const usualPatience = 70 * time.Minute

// call gives a successful answer. before, if set, is called ahead of each further try, and can report that none is needed.
func (c Client) call(ctx context.Context, method, path string, input any, before func() (bool, error)) (response, error) {
	for start, backoff := time.Now(), fault.Duration("RKFLOW_GITHUB_PAUSE", time.Second); ; backoff = min(2*backoff, 5*time.Minute) {
		r, err := c.once(ctx, method, path, input)
		// With GH_HOST set, an old gh asks without a login. GitHub shows a public repository to anybody, 60 times an hour.
		if err == nil && (r.status == 401 || r.header.Get("X-Ratelimit-Limit") == "60") {
			return r, &Error{401, "GitHub does not accept its login, or it has none; run gh auth login"}
		} else if err != nil || r.status/100 == 2 {
			return r, err
		}
		wait, passing := r.retryAfter(time.Now())
		if wait = max(wait, backoff); !passing || time.Since(start)+wait > cmp.Or(c.patience, usualPatience) {
			return r, &Error{r.status, strings.TrimSpace(r.said + "\n" + string(r.body[:min(len(r.body), 500)]))}
		}
		c.Wait(fmt.Sprintf("GitHub is asked again at %s: %s", time.Now().Add(wait).Format(time.TimeOnly), r.said))
		select {
		case <-ctx.Done():
			return r, context.Cause(ctx)
		case <-time.After(wait):
		}
		if c.Wait(""); before != nil {
			if done, err := before(); done || err != nil {
				return response{}, err
			}
		}
	}
}

func get[T any](ctx context.Context, c Client, path string) (value T, err error) {
	r, err := c.call(ctx, "GET", path, nil, nil)
	if err == nil {
		err = json.Unmarshal(r.body, &value)
	}
	return value, err
}

// pages gives every page of a listing.
func pages[T any](ctx context.Context, c Client, path string) (all []T, err error) {
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	for n, more := 1, true; more; n++ {
		r, err := c.call(ctx, "GET", fmt.Sprintf("%s%sper_page=100&page=%d", path, separator, n), nil, nil)
		var page T
		if err == nil {
			err = json.Unmarshal(r.body, &page)
		}
		if err != nil {
			return nil, err
		}
		all, more = append(all, page), strings.Contains(r.header.Get("Link"), `rel="next"`)
	}
	return all, nil
}
