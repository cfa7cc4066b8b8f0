# bash completion for rkflow
_rkflow() {
	# bash cuts words at = and :, so join again those that no space parts.
	local line=${COMP_LINE:0:COMP_POINT} words=() i word rest
	for ((i = 0; i <= COMP_CWORD; i++)); do
		rest=${line#"${line%%[![:space:]]*}"}
		word=${COMP_WORDS[i]}
		((i < COMP_CWORD)) || word=$rest
		if ((i == 0)) || [[ $rest != "$line" ]]; then
			words+=("$word")
		else
			words[${#words[@]} - 1]+=$word
		fi
		line=${rest#"$word"}
	done
	# What bash will replace is $2, the end of the last word.
	local last=${words[${#words[@]} - 1]}
	local kept=${last%"$2"}
	kept=${kept//[\\\"\']/}
	COMPREPLY=()
	while IFS=$'\t' read -r word rest; do
		word=${word#"$kept"}
		[[ $last == [\"\']* ]] || printf -v word %q "$word"
		[[ $word == *[=/] || $last == [\"\']* ]] || word+=' '
		COMPREPLY+=("$word")
	done < <(words=("${words[@]//[\\\"\']/}") && command rkflow __complete "${words[@]:1}" 2>/dev/null)
}
complete -o nospace -F _rkflow rkflow
