# Commits the private index in $RKFLOW_COMMIT, if HEAD is still where it was.
# The exit code of a git that is killed is passed on, so that this is run again.
passOnKill() { [ "$1" -le 128 ] || exit "$1"; }
head=$(git rev-parse -q --verify HEAD) || passOnKill $?
branch=$(git symbolic-ref -q HEAD) || passOnKill $?
[ "$head" = "$RKFLOW_HEAD" ] && [ "$branch" = "$RKFLOW_BRANCH" ] || exit 75
rm -f "$RKFLOW_COMMIT/index.lock" "$RKFLOW_COMMIT/hooks-passed" "$RKFLOW_COMMIT/gate-passed" "$RKFLOW_COMMIT/gate-killed"
(
	export GIT_INDEX_FILE="$RKFLOW_COMMIT/index"
	git diff-files -p --full-index --ignore-submodules >"$RKFLOW_COMMIT/unstaged" || { passOnKill $?; exit 128; }
	# git runs the editor after the hooks that can change files, and before it makes the commit.
	# Its maintenance is left to the user's own commits: killed, that leaves a lock which silently stops all later maintenance.
	GIT_EDITOR='sh "$RKFLOW_COMMIT/gate"' exec git -c core.filesRefLockTimeout=10000 -c maintenance.auto=false commit -q $RKFLOW_VERIFY \
		--edit --no-status --no-verbose --cleanup=whitespace -F "$RKFLOW_COMMIT/message"
) || {
	code=$?
	[ ! -e "$RKFLOW_COMMIT/gate-killed" ] || code=137
	exit $code
}
# Until this is done, the user's index would undo the commit. If it is locked, the runner waits and does it.
# git takes the lock an instant before it arranges to remove it at a signal, so a stop must not reach it.
trap '' HUP INT TERM
git update-index -z --index-info <"$RKFLOW_COMMIT/index-info" 2>/dev/null || passOnKill $?
exit 0
