# shellcheck shell=bash
# Completes perfsql in bash. The subcommands and options come from its help, and anything else is a file's name.

_perfsql() {
  local program=${1/#\~/$HOME} word=$2 previous=$3 subcommands help choices
  subcommands=$("$program" --help 2>/dev/null | sed -n 's/^  \([a-z][a-z]*\)  .*/\1/p')
  local topic=sql
  if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$subcommands"; then topic=${COMP_WORDS[1]}; fi
  help=$("$program" help "$topic" 2>/dev/null)

  # Bash splits --option=value into three words.
  if [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi
  choices=$(awk -F '[ =]+' -v option="$previous" '$2 == option && gsub(/\|/, " ", $3) { print $3 }' <<<"$help")

  local before=" ${COMP_WORDS[*]:0:COMP_CWORD} "
  if [[ $before == *" -- " ]]; then
    compopt -o filenames
    mapfile -t COMPREPLY < <(compgen -c -- "$word")
  elif [[ $before == *" -- "* ]]; then
    COMPREPLY=()
  elif [[ $word == -* ]]; then
    choices=$(sed -n 's/^  \(-[-a-z]*\)\(, \(-[-a-z]*\)\)\{0,1\}.*/\1 \3/p' <<<"$help")
    mapfile -t COMPREPLY < <(compgen -W "$choices --help" -- "$word")
  elif ((COMP_CWORD == 1)); then
    compopt -o filenames
    mapfile -t COMPREPLY < <(compgen -f -W "$subcommands" -- "$word")
  else
    if [[ $topic == help ]]; then choices="$subcommands sql"; fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
  fi
}

complete -o default -F _perfsql perfsql
