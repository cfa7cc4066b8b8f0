# fish completion for rkflow
function __rkflow_complete
    set -l words (commandline -opc)
    set -e words[1]
    set -l word (commandline -ct | string unescape)
    command rkflow __complete $words "$word" 2>/dev/null
end
complete -c rkflow -f -a '(__rkflow_complete)'
