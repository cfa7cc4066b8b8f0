# Stands in for git's editor. It stops the commit if a hook has changed the index or the files, or HEAD has moved.
: >"$RKFLOW_COMMIT/hooks-passed"
# A git that is killed has not answered.
stop() {
	[ "$1" -le 128 ] || : >"$RKFLOW_COMMIT/gate-killed"
	exit 1
}
tree=$(git write-tree) && hook=$(git rev-parse --git-path hooks/commit-msg) || stop $?
branch=$(git symbolic-ref -q HEAD) || { code=$?; [ $code = 1 ] || stop $code; }
[ "$tree" = "$RKFLOW_TREE" ] && [ "$branch" = "$RKFLOW_BRANCH" ] || exit 1
if [ -z "$RKFLOW_VERIFY" ]; then
	git diff-files -p --full-index --ignore-submodules >"$RKFLOW_COMMIT/unstaged-now" || stop $?
	[ "$(cksum <"$RKFLOW_COMMIT/unstaged-now")" = "$(cksum <"$RKFLOW_COMMIT/unstaged")" ] || exit 1
fi
: >"$RKFLOW_COMMIT/gate-passed"
# --no-verify skips the hook for the message too, which has yet to see it.
[ -z "$RKFLOW_VERIFY" ] || [ ! -x "$hook" ] || exec "$hook" "$1"
