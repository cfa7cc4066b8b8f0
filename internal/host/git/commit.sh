# Commits the private index in $RKFLOW_COMMIT, if HEAD is still where it was.
[ "$(git rev-parse -q --verify HEAD)" = "$RKFLOW_HEAD" ] && [ "$(git symbolic-ref -q HEAD)" = "$RKFLOW_BRANCH" ] || exit 75
rm -f "$RKFLOW_COMMIT/index.lock" "$RKFLOW_COMMIT/hooks-passed" "$RKFLOW_COMMIT/gate-passed"
(
	export GIT_INDEX_FILE="$RKFLOW_COMMIT/index"
	git diff-files -p --full-index --ignore-submodules >"$RKFLOW_COMMIT/unstaged" || exit 128
	# git runs the editor after the hooks that can change files, and before it makes the commit.
	GIT_EDITOR='sh "$RKFLOW_COMMIT/gate"' exec git -c core.filesRefLockTimeout=10000 commit -q $RKFLOW_VERIFY \
		--edit --no-status --no-verbose --cleanup=whitespace -F "$RKFLOW_COMMIT/message"
) || exit
# Until this is done, the user's index would undo the commit. If it is locked, the runner waits and does it.
# git takes the lock an instant before it arranges to remove it at a signal, so a stop must not reach it.
trap '' HUP INT TERM
git update-index -z --index-info <"$RKFLOW_COMMIT/index-info" 2>/dev/null
exit 0
