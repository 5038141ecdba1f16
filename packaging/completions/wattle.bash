# shellcheck shell=bash
# Completes the wattle command in bash, by asking it. What it answers is never evaluated.

_wattle() {
  local line=${COMP_LINE:0:COMP_POINT} piece=$2 words=() word bare index
  [[ $piece == [=:] ]] && piece='' # After sudo and the like, it comes with the sign that readline leaves out.
  # Bash also splits words at = and :, so join those that no space parts.
  for ((index = 0; index <= COMP_CWORD; index++)); do
    bare=${line#"${line%%[![:space:]]*}"}
    word=${COMP_WORDS[index]}
    ((index < COMP_CWORD)) || word=$bare
    if ((index > 0)) && [[ $bare == "$line" ]]; then words[-1]+=$word; else words+=("$word"); fi
    line=${bare#"$word"}
  done
  words=("${words[@]//[\"\']/}")

  local answer
  mapfile -t answer < <("${1/#\~\//$HOME/}" __complete "${words[@]:1}" 2>/dev/null)
  COMPREPLY=()
  case ${answer[0]-} in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
  esac
  for word in "${answer[@]:1}"; do
    word=${word%%$'\t'*}
    COMPREPLY+=("${word:${#words[-1]}-${#piece}}")
  done
  if [[ ${COMPREPLY[0]-} == *[=:] ]]; then compopt -o nospace; fi
}

complete -F _wattle wattle
