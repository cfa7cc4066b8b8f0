package state

import (
	"cmp"
	"errors"
	"fmt"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// QuestionKind says why a person is needed.
type QuestionKind string

// The kinds of question.
const (
	Plain       QuestionKind = "question"
	Approval    QuestionKind = "approval"
	Wall        QuestionKind = "wall"
	Stalled     QuestionKind = "stalled"
	Exhausted   QuestionKind = "exhausted"
	Account     QuestionKind = "account" // an agent's program wants a login, or credit
	UnknownFate QuestionKind = "unknown_fate"
)

// Question is something that only a person can settle.
type Question struct {
	ID      string       `json:"id"`
	Address string       `json:"address"` // names it to the code that asks, on every walk
	Kind    QuestionKind `json:"kind"`
	Text    string       `json:"question"`
	Choices []string     `json:"choices,omitempty"`
	Free    bool         `json:"free,omitempty"` // any text will do, beside the choices
	Step    string       `json:"step,omitempty"`
	Agent   string       `json:"agent,omitempty"`
	Asked   time.Time    `json:"asked"`
	Until   time.Time    `json:"until,omitzero"` // when it is settled without an answer, if ever
}

// Answer is what a person said to a Question.
type Answer struct {
	Text string `json:"text"` // a choice as the question spells it, or free text
	Note string `json:"note,omitempty"`
	By   string `json:"by,omitempty"` // the user who gave it
}

// Both are keyed by Question.Address.
const (
	pending Table[Question] = "pending"
	answers Table[Answer]   = "answers"
)

// Pending lists the open questions, oldest first.
func Pending(tx *Tx) []Question {
	open := pending.All(tx, "")
	slices.SortFunc(open, func(a, b Question) int { return cmp.Or(len(a.ID)-len(b.ID), cmp.Compare(a.ID, b.ID)) })
	return open
}

// Lookup says whether the question at an address is open, and gives its answer if it has one.
func Lookup(tx *Tx, address string) (open bool, answer *Answer) {
	if a, ok := answers.Get(tx, address); ok {
		return false, &a
	}
	_, open = pending.Get(tx, address)
	return open, nil
}

// Pose opens a question, unless it is open or answered.
func Pose(tx *Tx, q Question) {
	if open, answer := Lookup(tx, q.Address); open || answer != nil {
		return
	}
	q.ID, q.Asked = fmt.Sprintf("q%d", pending.Next(tx)), time.Now()
	pending.Put(tx, q.Address, q)
	Log(tx, Entry{Kind: Asked, Step: q.Step, Agent: q.Agent, Text: q.Text + Menu(q.Choices), Verb: string(q.Kind), Detail: q.HowToAnswer(), Choices: strings.Join(q.Choices, "\n")})
}

// Menu gives a numbered line for each choice, if they are too awkward to type in a shell.
func Menu(choices []string) (menu string) {
	awkward := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' }
	if strings.ContainsFunc(strings.Join(choices, ""), awkward) {
		for i, choice := range choices {
			menu += fmt.Sprintf("\n%d. %s", i+1, choice)
		}
	}
	return menu
}

// HowToAnswer gives the words that follow `rkflow answer RUN`.
func (q Question) HowToAnswer() string {
	words := slices.Clone(q.Choices)
	if Menu(words) != "" {
		for i := range words {
			words[i] = strconv.Itoa(i + 1)
		}
	}
	if q.Free || len(words) == 0 {
		words = append(words, "TEXT")
	}
	return strings.Join(words, "|") + " --to " + q.ID
}

// Withdraw closes the open questions whose addresses start with prefix, but for one.
func Withdraw(tx *Tx, prefix, except string) {
	for _, q := range pending.All(tx, prefix) {
		if q.Address != except {
			pending.Delete(tx, q.Address)
			Log(tx, Entry{Kind: Withdrawn, Step: q.Step, Agent: q.Agent, Text: q.ID})
		}
	}
}

// Forget drops an answer, so that its question can be asked again.
func Forget(tx *Tx, address string) { answers.Delete(tx, address) }

// ErrBadAnswer marks an answer that does not fit what is pending.
var ErrBadAnswer = errors.New("not an answer")

// Answer settles the open question with this id, or with no id the only open one.
func (r *Run) Answer(id string, a Answer) (q Question, _ Answer, err error) {
	defer r.Ring(Answered)
	if who, err := user.Current(); a.By == "" && err == nil {
		a.By = who.Username
	}
	err = r.Update(func(tx *Tx) error {
		if q, err = pick(Pending(tx), id); err != nil {
			return err
		}
		if a, err = q.accept(a); err != nil {
			return err
		}
		pending.Delete(tx, q.Address)
		answers.Put(tx, q.Address, a)
		Log(tx, Entry{Kind: Replied, Step: q.Step, Agent: q.Agent, Verb: string(q.Kind), Text: a.Text, Detail: a.Note})
		return nil
	})
	return q, a, err
}

func pick(open []Question, id string) (Question, error) {
	var ids []string
	for _, q := range open {
		if q.ID == id || id == "" && len(open) == 1 {
			return q, nil
		}
		ids = append(ids, q.ID)
	}
	switch {
	case len(open) == 0:
		return Question{}, errors.New("nothing is waiting for an answer")
	case id == "":
		return Question{}, fmt.Errorf("%w to one question: %s are pending, so pick one with --to", ErrBadAnswer, strings.Join(ids, ", "))
	}
	return Question{}, fmt.Errorf("%q is not pending; pending: %s", id, strings.Join(ids, ", "))
}

// accept takes a choice by its text, in any letter case, or else by its number.
func (q Question) accept(a Answer) (_ Answer, err error) {
	var rounds string
	if q.Kind == Exhausted {
		if a, rounds, err = splitRounds(a); err != nil {
			return a, err
		}
	}
	text := strings.TrimSpace(a.Text)
	i := slices.Index(q.Choices, text)
	if i < 0 {
		i = slices.IndexFunc(q.Choices, func(c string) bool { return strings.EqualFold(c, text) })
	}
	if n, err := strconv.Atoi(text); i < 0 && err == nil && n >= 1 && n <= len(q.Choices) {
		i = n - 1
	}
	switch {
	case i >= 0:
		a.Text = q.Choices[i]
	case len(q.Choices) > 0 && !q.Free:
		return a, fmt.Errorf("%w: %q is not one of: %s", ErrBadAnswer, a.Text, strings.Join(q.Choices, ", "))
	case text == "":
		return a, fmt.Errorf("%w: it is empty", ErrBadAnswer)
	}
	if a.Note == "" {
		a.Note = rounds
	} else if rounds != "" {
		a.Text += " " + rounds
	}
	return a, nil
}

// splitRounds parts an answer about an exhausted loop into its choice, the number after a "more", and its note.
// One word alone after "more" is taken for a number that was mistyped.
func splitRounds(a Answer) (_ Answer, rounds string, _ error) {
	word, rest, _ := strings.Cut(strings.TrimSpace(a.Text), " ")
	rest, note := strings.TrimSpace(rest), strings.TrimSpace(a.Note)
	if rest == "" && len(strings.Fields(note)) == 1 {
		rest, note = note, ""
	}
	if first, after, _ := strings.Cut(rest, " "); strings.EqualFold(word, "more") && first != "" {
		switch n, err := strconv.Atoi(first); {
		case err == nil && n > 0:
			rounds, rest = first, after
		case err == nil || after == "":
			return a, "", fmt.Errorf("%w: more takes a number of rounds, not %q", ErrBadAnswer, first)
		}
	}
	return Answer{word, strings.TrimSpace(rest + " " + note), a.By}, rounds, nil
}
