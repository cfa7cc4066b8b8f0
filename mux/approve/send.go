package approve

import (
	"net/netip"
	"slices"
	"strings"
)

// sender reads the programs that send data to a host: HTTP clients, file copiers and mailers.
func (r *reader) sender(c *call, name string) {
	var to []string
	switch args := c.args(); name {
	case "curl":
		to = curlWrites(args)
	case "wget":
		const body = "--post-data --post-file --body-data --body-file"
		o := parse(args, body+" -O -P -o -T -t -U --method --header --output-document")
		if o.has(body) || o.has("--method") && !readingMethod(o.value("--method")) {
			to = o.operands
		}
	case "http", "https", "xh", "xhs":
		to = httpieWrites(args, c.stdin)
	case "scp", "rsync":
		o := parse(args, "-e -i -P -o -F -J --rsh --exclude --include --filter")
		if name == "rsync" {
			o = parse(args, "-e -f --rsh --exclude --include --filter")
		}
		if target := at(o.operands, len(o.operands)-1); len(o.operands) > 1 && onHost(target) && !o.dryRun() {
			r.reaches(c, name, sendsData)
		}
	case "sftp", "ftp", "lftp", "ssh-copy-id":
		r.reaches(c, name, runsElsewhere)
	case "mail", "mailx", "sendmail", "msmtp", "mutt", "neomutt", "swaks":
		r.reaches(c, name, sendsMail)
	}
	if slices.ContainsFunc(to, func(url string) bool { return !loopback(url) }) {
		r.reaches(c, name, sendsData)
	}
}

// curlWrites gives the URLs of a curl that does more than read.
func curlWrites(args []string) []string {
	const (
		data   = "-d --data --data-raw --data-binary --data-ascii --data-urlencode --json"
		upload = "-F -T --form --form-string --upload-file"
	)
	args = slices.DeleteFunc(slices.Clone(args), func(a string) bool { return a == "--head" }) // it is not short for --header
	o := parse(args, data+" "+upload+" -X -o -H -u -A -b -c -D -e -E -m -r -w -x --request --url --output --header --user --user-agent "+
		"--cookie --cookie-jar --dump-header --referer --max-time --connect-timeout --retry --retry-delay --write-out --proxy "+
		"--cacert --cert --key --resolve --unix-socket")
	if o.has(upload) || o.has(data) && !o.has("-G --get") || o.has("-X --request") && !readingMethod(o.value("-X --request")) {
		return append(o.values("--url"), o.operands...)
	}
	return nil
}

// httpieWrites gives the URL of an HTTPie that does more than read. With data, its method is POST unless it names one.
func httpieWrites(args []string, stdin string) []string {
	o := parse(args, "-a -A -o -p --auth --auth-type --output --print --session --timeout --raw")
	words := o.operands
	switch first := at(words, 0); {
	case first == "", readingMethod(first), o.has("--offline"):
		return nil
	case among(strings.ToUpper(first), "POST PUT PATCH DELETE"):
		return []string{at(words, 1)}
	}
	isData := func(item string) bool {
		i := strings.IndexAny(item, "=:@")
		return i >= 0 && !strings.HasPrefix(item[i:], "==") && (item[i] != ':' || strings.HasPrefix(item[i:], ":="))
	}
	if stdin != "" || o.has("--raw") || slices.ContainsFunc(words[1:], isData) {
		return words[:1]
	}
	return nil
}

// loopback reports whether a URL, with or without its scheme, surely names this machine.
func loopback(url string) bool {
	if scheme, rest, found := strings.Cut(url, "://"); found && !strings.Contains(scheme, "/") {
		url = rest
	}
	if end := strings.IndexAny(url, "/?#"); end >= 0 {
		url = url[:end]
	}
	host := strings.ToLower(url[strings.LastIndex(url, "@")+1:])
	if port := strings.LastIndex(host, ":"); port == 0 { // HTTPie's :3000
		return true
	} else if port > strings.LastIndex(host, "]") {
		host = host[:port]
	}
	if address, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return address.IsLoopback() || address.IsUnspecified()
	}
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}
