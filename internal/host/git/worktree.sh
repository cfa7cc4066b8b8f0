# Checks out the worktree in the current directory, as `git worktree add` would have.
# The exit code of a git that is killed is passed on, so that this is run again.
own=$(git --git-dir=.git rev-parse --absolute-git-dir) || exit
rm -f "$own/index.lock" "$own/HEAD.lock" "$own/ORIG_HEAD.lock" "$own/rkflow-killed" # nobody else knows the worktree yet
git reset -q --hard --no-recurse-submodules || exit

# Each submodule that the user has checked out is cloned from there: that needs no network, and has their unpushed commits.
if [ -f .gitmodules ] && [ -f "$RKFLOW_ORIGIN/.gitmodules" ]; then
	RKFLOW_KILLED=$own/rkflow-killed git -C "$RKFLOW_ORIGIN" submodule --quiet foreach --recursive '
		unset GIT_DIR GIT_WORK_TREE
		git() { command git "$@"; code=$?; [ $code != 137 ] && [ $code != 143 ] || : >"$RKFLOW_KILLED"; return $code; } # foreach hides the code
		to=$RKFLOW_ROOT/$displaypath
		[ -d "$to" ] && entry=$(git -C "${to%"$sm_path"}" ls-tree HEAD -- "$sm_path") || exit 0
		set -f && set -- $entry
		[ "$2" = commit ] || exit 0
		rm -rf "$to" && git -c protocol.file.allow=always clone -q --no-checkout -- "$PWD" "$to" || exit
		if url=$(git remote get-url origin 2>/dev/null); then git -C "$to" remote set-url origin "$url"; fi
		git -C "$to" cat-file -e "$3" || git -C "$to" fetch -q origin "$3" || exit
		git -C "$to" checkout -q --detach "$3"
	'
	code=$?
	[ ! -e "$own/rkflow-killed" ] || exit 137
	[ $code = 0 ] || exit $code
fi

hook=$(git rev-parse --git-path hooks/post-checkout) && head=$(git rev-parse HEAD) || exit
[ ! -x "$hook" ] || "$hook" "$(echo "$head" | tr 1-9a-f 0)" "$head" 1 || exit 75
