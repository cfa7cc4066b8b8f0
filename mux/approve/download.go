package approve

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// download reads the programs that fetch, and marks what they fetch.
func (r *reader) download(c *call, name string) (string, bool) {
	var files []string
	switch name {
	case "curl":
		o := parse(c.args(), "-o -H -d -X -u -A -b -c -D -e -F -m -T -w -x --output --header --data --request --cookie-jar --dump-header")
		files = o.values("-o --output")
		if o.has("-O --remote-name --remote-name-all") {
			files = append(files, remoteNames(o.operands, ".")...)
		}
		r.write(c, slices.DeleteFunc(o.values("-c -D --dump-header"), func(f string) bool { return f == "-" })...)
	case "wget":
		o := parse(c.args(), "-O -P -o -T -t -U --output-document --directory-prefix --header")
		files = o.values("-O --output-document")
		if len(files) == 0 && !o.has("--spider") {
			files = remoteNames(o.operands, cmp.Or(o.value("-P --directory-prefix"), "."))
		}
	case "iwr", "irm", "invoke-webrequest", "invoke-restmethod":
		if i := slices.IndexFunc(c.argv, func(a string) bool { return strings.EqualFold(a, "-OutFile") }); i > 0 {
			files = []string{at(c.argv, i+1)}
		}
	case "nc", "ncat", "netcat", "socat", "http", "https", "xh", "fetch", "lynx", "aria2c":
	default:
		return "", false
	}
	for _, file := range files {
		if file != "-" {
			r.write(c, file)
			r.store(file, fetched, false)
		}
	}
	return fetched, true
}

// remoteNames are the files in dir that some URLs are saved to.
func remoteNames(urls []string, dir string) []string {
	var files []string
	for _, url := range urls {
		url, _, _ = strings.Cut(url, "?")
		files = append(files, dir+"/"+path.Base(url))
	}
	return files
}
