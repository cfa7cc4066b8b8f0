#compdef rkflow
_rkflow() {
	local line word about
	local -a whole open
	for line in ${(f)"$(command rkflow __complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)"}; do
		word=${line%%$'\t'*} about=${line#*$'\t'}
		line=${${word//\\/\\\\}//:/\\:}${about:+:$about}
		if [[ $word == *[=/] ]]; then open+=("$line"); else whole+=("$line"); fi
	done
	_describe rkflow whole -- open -S ''
}
if [[ $funcstack[1] == _rkflow ]]; then _rkflow "$@"; else compdef _rkflow rkflow; fi
