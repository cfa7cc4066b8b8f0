package approve

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const destroysData = "destroys data in a database"

var (
	sqlNoise = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)'[^']*'|"[^"]*"|--[^\n]*|/\*[^!].*?\*/`)
	})
	sqlDestroys = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\bdrop\s+\S|\bdelete\s+(\w+\s+)*from\b|^\s*delete\s|\btruncate\s+[^\s(]`)
	})
	sqlDynamic = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\bexec(?:ute)?\s*(?:immediate|format)?[\s(]*'([^']*)`)
	})
	sqlUpdate = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?is)^\s*update\s.*\bset\s`) })
	sqlWhere  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\bwhere\b`) })
	// Relaxing a column loses no data.
	sqlRelaxes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\bdrop\s+(not\s+null|default)\b`) })
	mongoDrops = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\.(drop|dropDatabase|deleteMany|remove)\s*\(`)
	})
)

// destructiveSQL reports whether text drops, deletes, truncates, or updates
// every row. Comments do not count, nor strings unless they are executed.
func destructiveSQL(text string) bool {
	for _, m := range sqlDynamic().FindAllStringSubmatch(text, -1) {
		if destructiveSQL(m[1]) {
			return true
		}
	}
	text = sqlNoise().ReplaceAllStringFunc(text, func(s string) string {
		if s[0] == '\'' || s[0] == '"' {
			return " x "
		}
		return " "
	})
	for statement := range strings.SplitSeq(sqlRelaxes().ReplaceAllString(text, " "), ";") {
		if sqlDestroys().MatchString(statement) || sqlUpdate().MatchString(statement) && !sqlWhere().MatchString(statement) {
			return true
		}
	}
	return false
}

func (r *reader) database(c *call, name string) {
	args := c.args()
	destroys := false
	switch name {
	case "psql", "pgcli", "mysql", "mariadb", "mycli", "sqlite3", "sqlite", "duckdb", "sqlcmd", "sqlplus", "cqlsh", "usql",
		"clickhouse", "clickhouse-client", "cockroach", "snowsql", "bq", "turso", "wrangler", "invoke-sqlcmd", "sqlite-utils":
		r.sqlClient(c, name)
	case "dropdb", "dropuser":
		destroys = true
	case "mysqladmin":
		destroys = slices.Contains(args, "drop")
	case "pg_restore":
		destroys = parse(args, "-d -h -U -p").has("-c --clean")
	case "redis-cli", "valkey-cli":
		words := strings.Fields(strings.ToLower(strings.Join(args, " ") + " " + c.stdin))
		destroys = anyAmong(words, "flushall flushdb") || anyAmong(words, "del unlink") && slices.ContainsFunc(args, startsOpaque)
	case "mongo", "mongosh":
		destroys = mongoDrops().MatchString(strings.Join(args, " ") + c.stdin)
	case "rails", "rake", "artisan":
		destroys = anyAmong(args, "db:drop db:reset db:purge db:wipe migrate:fresh migrate:reset")
	case "prisma", "supabase":
		destroys = anyAmong(args, "reset --force-reset --accept-data-loss")
	case "manage.py", "django-admin":
		destroys = among(at(args, 0), "flush reset_db")
	}
	if destroys {
		c.fed = c.fed || c.stdin != ""
		r.danger(c, destroysData)
	}
}

func (r *reader) sqlClient(c *call, name string) {
	const inline = "-c -e -q -Q -cmd -Query --command --execute --query"
	valued := "-cmd -Query -separator -init -Q --command --execute --query --file"
	switch name {
	case "psql", "pgcli", "usql":
		valued += " -c -f -d -h -U -p -v"
	case "mysql", "mariadb", "mycli", "cqlsh", "cockroach":
		valued += " -e -u -h -D -P"
	case "sqlite3", "sqlite", "duckdb":
		valued += " -c"
	default:
		valued += " -q"
	}
	o := parse(c.args(), valued)
	code := o.values(inline)
	if among(name, "sqlite3 sqlite duckdb") {
		code = append(code, from(o.operands, 1)...)
	}
	if slices.ContainsFunc(code, func(s string) bool { return startsOpaque(s) && s != onDisk }) {
		r.unclear(c, "the SQL is only known when it runs")
	}
	// An option that is not known here must not hide a statement.
	texts := slices.Concat(code, c.args())
	for _, file := range append(o.values("-f --file"), "-") {
		if text := r.content(file, c.stdin); r.readable(c, text) {
			texts = append(texts, text)
		}
	}
	if slices.ContainsFunc(texts, destructiveSQL) {
		r.danger(c, destroysData)
	}
	for _, text := range code {
		for _, escape := range []string{`\!`, ".shell ", ".system "} {
			if line, ok := strings.CutPrefix(text, escape); ok {
				r.innerScript(c, line, "")
			}
		}
	}
}
