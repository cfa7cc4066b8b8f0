package forge

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Pull is a pull request.
type Pull struct {
	Number  int       `json:"number"`
	URL     string    `json:"html_url"`
	State   string    `json:"state"` // open or closed
	Body    string    `json:"body"`
	Created time.Time `json:"created_at"`

	Mergeable *bool `json:"mergeable"` // nil until GitHub has tried the merge
}

// Proposal is what a new pull request is made of.
type Proposal struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	Head  string `json:"head"` // OWNER:BRANCH
	Base  string `json:"base"`
}

// repository is what GitHub says of one. It answers to a name that the repository has had, with the name that it has.
type repository struct {
	Name    string `json:"full_name"`
	Default string `json:"default_branch"`
}

// Target is where a branch is proposed.
type Target struct {
	Repository string // OWNER/NAME
	Head       string // OWNER:BRANCH
	Base       string
}

// Target finds that for a branch that is pushed to a URL, which may be that of a fork. An empty base is the default branch.
// It also shows that gh is there, is logged in, and knows the repository.
func (c Client) Target(ctx context.Context, pushURL, branch, base string) (Target, error) {
	to, err := get[repository](ctx, c, strings.TrimSuffix(repo, "/"))
	if refusedWith(err, 404) {
		err = fmt.Errorf("%w\nIts login does not see this repository. For a host other than github.com, set GH_HOST", err)
	}
	from := to
	if name := nameIn(pushURL); err == nil && name != "" && !strings.EqualFold(name, to.Name) {
		from, err = get[repository](ctx, c, "repos/"+name)
	}
	if err == nil && base != "" && base != to.Default {
		if _, err = c.call(ctx, "GET", repo+"branches/"+strings.ReplaceAll(url.PathEscape(base), "%2F", "/"), nil, nil); refusedWith(err, 404) {
			err = fmt.Errorf("%s has no branch %s for a pull request to go into; push it, or give another base", to.Name, base)
		}
	}
	owner, _, _ := strings.Cut(from.Name, "/")
	return Target{to.Name, owner + ":" + branch, cmp.Or(base, to.Default)}, err
}

// nameIn gives the OWNER/NAME in a remote's URL, if it has one.
func nameIn(remote string) string {
	if m := regexp.MustCompile(`^(?:[a-z+]+://[^/]+/|[^/]+:/?)([\w.-]+/[\w.-]+?)(?:\.git)?/?$`).FindStringSubmatch(remote); m != nil {
		return m[1]
	}
	return ""
}

// find gives the pull request of a head that is open, or that was made since a time.
func (c Client) find(ctx context.Context, head string, since time.Time) (found Pull, err error) {
	all, err := pages[[]Pull](ctx, c, repo+"pulls?state=all&head="+url.QueryEscape(head))
	for _, p := range slices.Concat(all...) {
		if p.State == "open" || found.Number == 0 && p.Created.After(since) {
			found = p
		}
	}
	return found, err
}

// Open gives the pull request that a head has had since a time, and makes one only if it has had none.
func (c Client) Open(ctx context.Context, p Proposal, since time.Time) (pull Pull, err error) {
	exists := func() (bool, error) {
		pull, err = c.find(ctx, p.Head, since)
		return pull.Number != 0, err
	}
	if found, err := exists(); found || err != nil {
		return pull, err
	}
	r, refusal := c.call(ctx, "POST", repo+"pulls", p, exists) // an answer may be lost after the request has been made
	if refusedWith(refusal, 422) {
		if found, _ := exists(); found {
			return pull, nil
		}
	}
	if refusal != nil || pull.Number != 0 {
		return pull, refusal
	}
	err = json.Unmarshal(r.body, &pull)
	return pull, err
}

// Pull reads a pull request.
func (c Client) Pull(ctx context.Context, number int) (Pull, error) {
	return get[Pull](ctx, c, fmt.Sprint(repo, "pulls/", number))
}

// Describe replaces a pull request's body.
func (c Client) Describe(ctx context.Context, number int, body string) error {
	_, err := c.call(ctx, "PATCH", fmt.Sprint(repo, "pulls/", number), map[string]string{"body": body}, nil)
	return err
}

// Comment is a comment on a pull request or on a line of it, or the text of a review.
type Comment struct {
	Key  string `json:"-"` // tells it from all others
	ID   int64  `json:"id"`
	Body string `json:"body"`
	Path string `json:"path"`
	Line int    `json:"line"`
	User struct {
		Login string `json:"login"`
		Type  string `json:"type"`
	} `json:"user"`
	State string `json:"state"` // of a review
}

// Comments lists what people have written on a pull request, less approvals and reviews that are not submitted.
func (c Client) Comments(ctx context.Context, number int) (all []Comment, err error) {
	for _, kind := range []string{"issues/%d/comments", "pulls/%d/comments", "pulls/%d/reviews"} {
		path := fmt.Sprintf(kind, number)
		list, err := pages[[]Comment](ctx, c, repo+path)
		if err != nil {
			return nil, err
		}
		for _, comment := range slices.Concat(list...) {
			heard := slices.Contains([]string{"", "COMMENTED", "CHANGES_REQUESTED"}, comment.State)
			if comment.Key = fmt.Sprint(path, "/", comment.ID); heard && comment.User.Type != "Bot" && strings.TrimSpace(comment.Body) != "" {
				all = append(all, comment)
			}
		}
	}
	return all, nil
}

// MayWrite reports whether a user is known to have write access. A comment's author_association does not say that.
func (c Client) MayWrite(ctx context.Context, login string) (bool, error) {
	access, err := get[struct{ Permission string }](ctx, c, repo+"collaborators/"+url.PathEscape(cmp.Or(login, "-"))+"/permission")
	if refusedWith(err, 403, 404) {
		return false, nil
	}
	return slices.Contains([]string{"admin", "maintain", "write"}, access.Permission), err
}
