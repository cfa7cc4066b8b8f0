# Stands in for git's editor. It stops the commit if a hook has changed the index or the files, or HEAD has moved.
: >"$RKFLOW_COMMIT/hooks-passed"
[ "$(git write-tree)" = "$RKFLOW_TREE" ] && [ "$(git symbolic-ref -q HEAD)" = "$RKFLOW_BRANCH" ] || exit 1
if [ -z "$RKFLOW_VERIFY" ]; then
	[ "$(git diff-files -p --full-index --ignore-submodules | cksum)" = "$(cksum <"$RKFLOW_COMMIT/unstaged")" ] || exit 1
fi
: >"$RKFLOW_COMMIT/gate-passed"
# --no-verify skips the hook for the message too, which has yet to see it.
hook=$(git rev-parse --git-path hooks/commit-msg)
[ -z "$RKFLOW_VERIFY" ] || [ ! -x "$hook" ] || exec "$hook" "$1"
