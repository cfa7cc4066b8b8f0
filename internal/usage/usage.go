// Package usage counts what model calls read, write and cost. It is pure.
package usage

import (
	"fmt"
	"path"
	"strings"
	"time"
)

// Tokens are those of some model calls. Each token is in one field.
type Tokens struct {
	Input      int `json:"input"`
	CacheRead  int `json:"cache_read"`
	CacheWrite int `json:"cache_write"`
	Output     int `json:"output"` // with the model's reasoning
}

// Usage is what some model calls come to.
type Usage struct {
	Tokens
	Cost     *float64 `json:"cost_usd"`           // nil if that of none of them is known
	Unpriced int      `json:"unpriced,omitempty"` // how many of them Cost leaves out
}

// Plus adds two usages.
func (u Usage) Plus(v Usage) Usage { return u.add(v, 1) }

// Minus gives what has been used since an earlier total.
func (u Usage) Minus(earlier Usage) Usage { return u.add(earlier, -1) }

func (u Usage) add(v Usage, sign int) Usage {
	u.Input, u.CacheRead, u.CacheWrite = u.Input+sign*v.Input, u.CacheRead+sign*v.CacheRead, u.CacheWrite+sign*v.CacheWrite
	u.Output, u.Unpriced = u.Output+sign*v.Output, u.Unpriced+sign*v.Unpriced
	if v.Cost != nil {
		const billionths = 1e9 // rounding keeps the error of each sum from showing
		u.Cost = new(float64(int64((u.Dollars()+float64(sign)*v.Dollars())*billionths+0.5)) / billionths)
	}
	return u
}

// Dollars gives the cost that is known.
func (u Usage) Dollars() float64 {
	if u.Cost == nil {
		return 0
	}
	return *u.Cost
}

// String gives the cost and the tokens in a few words, or "" for no usage.
func (u Usage) String() string {
	if u.Tokens == (Tokens{}) && u.Dollars() == 0 {
		return ""
	}
	text := Count(u.Input+u.CacheRead+u.CacheWrite) + " in"
	if u.CacheRead > 0 {
		text += " (" + Count(u.CacheRead) + " cached)"
	}
	return strings.TrimPrefix(u.Price()+", "+text+", "+Count(u.Output)+" out", ", ")
}

// Price gives the cost, or "" if it is not known.
func (u Usage) Price() string {
	switch {
	case u.Cost == nil:
		return ""
	case u.Unpriced > 0:
		return fmt.Sprintf("over $%.2f", *u.Cost)
	}
	return fmt.Sprintf("$%.2f", *u.Cost)
}

// Count gives a number as short as a person would.
func Count(n int) string {
	switch {
	case n >= 1e6:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	case n >= 1e4:
		return fmt.Sprintf("%dk", n/1e3)
	}
	return fmt.Sprint(n)
}

// Price is in US dollars for a million tokens. The cache's tokens cost as much as input, unless they have a price.
type Price struct {
	Input      float64  `json:"input" yaml:"input"`
	CacheRead  *float64 `json:"cache_read,omitempty" yaml:"cache_read"`
	CacheWrite *float64 `json:"cache_write,omitempty" yaml:"cache_write"`
	Output     float64  `json:"output" yaml:"output"`
}

// Prices is keyed by a model's name, in which * matches anything but a slash.
type Prices map[string]Price

// Find gives the price under a model's own name, or else under the longest pattern that matches it.
func (p Prices) Find(model string) (price Price, found bool) {
	if price, found = p[model]; found {
		return price, true
	}
	best := ""
	for pattern := range p {
		if matches, _ := path.Match(pattern, model); matches && (len(pattern) > len(best) || len(pattern) == len(best) && pattern < best) {
			best = pattern
		}
	}
	price, found = p[best]
	return price, found
}

// Of gives the usage of one call.
func (p Prices) Of(model string, t Tokens) Usage {
	price, found := p.Find(model)
	if !found {
		return Usage{Tokens: t, Unpriced: 1}
	}
	cached := func(own *float64, n int) float64 {
		if own == nil {
			return price.Input * float64(n)
		}
		return *own * float64(n)
	}
	cost := price.Input*float64(t.Input) + cached(price.CacheRead, t.CacheRead) + cached(price.CacheWrite, t.CacheWrite) + price.Output*float64(t.Output)
	return Usage{Tokens: t, Cost: new(cost / 1e6)}
}

// Window is a period for which a subscription has an allowance.
type Window struct {
	Percent float64   `json:"percent"` // of it that is used
	Resets  time.Time `json:"resets"`
}

// Spent gives, of the windows that have reached a percentage, the one that resets last.
func Spent(windows []Window, percent float64, now time.Time) (last Window, spent bool) {
	for _, w := range windows {
		if percent > 0 && w.Percent >= percent && w.Resets.After(now) && w.Resets.After(last.Resets) {
			last, spent = w, true
		}
	}
	return last, spent
}
