# Completes the wattle command in fish, by asking it. What it answers is never evaluated.

function __wattle_ask
    set -l words (commandline -opc)
    set -l typed (commandline -ct | string trim -c '"\'')
    set -l program (string replace -r '^~/' "$HOME/" -- $words[1])
    set -e words[1]
    set -g __wattle_answer
    command -q $program; and set __wattle_answer ($program __complete $words "$typed" 2>/dev/null)
    test "$__wattle_answer[1]" = words
end

complete -c wattle -f
complete -c wattle -n __wattle_ask -a '$__wattle_answer[2..]'
complete -c wattle -n '__wattle_ask; contains -- "$__wattle_answer[1]" files folders' -F
