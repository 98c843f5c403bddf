# Moorage's integration for bash. Bash reads this as $ENV, in place of all its start-up files.
# A bash that runs already sources it, with the folder of wrappers as its argument.

if [[ ${MOORAGE_SCRIPT-} ]]; then
  builtin set +o posix
  builtin shopt -u inherit_errexit 2>/dev/null
  [[ ${HISTFILE-} == ~/.sh_history ]] && HISTFILE=~/.bash_history
  if [[ ${MOORAGE_ENV+set} ]]; then ENV=$MOORAGE_ENV; else builtin unset ENV; fi
  _moorage_options=" $MOORAGE_OPTIONS "
  _moorage_wrappers=${MOORAGE_WRAPPERS-}
  _moorage_state=new
  builtin unset MOORAGE_ENV MOORAGE_OPTIONS MOORAGE_SCRIPT MOORAGE_WRAPPERS
else
  _moorage_options=" --noprofile --norc "
  _moorage_wrappers=$1
  _moorage_state=prompt
  builtin export MOORAGE_GENERATION=$((${MOORAGE_GENERATION-0} + 1))
fi

# This shell only reports its environment, and must do so even if a start-up file ends it.
if [[ ${MOORAGE_REPORT-} ]]; then
  builtin alias exec='exec $(/bin/sh "$MOORAGE_REPORT" leaving)'
  builtin trap '/bin/sh "$MOORAGE_REPORT" leaving' EXIT
fi

# The functions come first, so that no alias of the user's is expanded in them.

_moorage_encode() {
  local text=${1//\%/%25}
  text=${text//;/%3B}
  text=${text// /%20}
  text=${text//$'\n'/%0A}
  text=${text//$'\t'/%09}
  builtin printf %s "${text//[[:cntrl:]]/}"
}

# Runs in a subshell, from PS0. Only the history knows the line that was entered.
_moorage_output() {
  local entry repeated=
  entry=$(HISTTIMEFORMAT='' builtin history 1)
  # An unchanged history means a repeat, unless the user has ways to keep a line out of it.
  [[ -o history && ! ${HISTIGNORE-} && ! ${HISTCONTROL-} =~ ignore(space|both) ]] && repeated=1
  builtin printf '\e]133;C'
  if [[ ($repeated || $entry != "$_moorage_entry") && $entry =~ ^\ *[0-9]+[\ *]\ (.*) ]]; then
    builtin printf ';cmdline_url='
    _moorage_encode "${BASH_REMATCH[1]:0:2000}"
  fi
  builtin printf '\a'
}

_moorage_done() {
  local status=$?
  [[ $_moorage_state == prompt ]] && builtin printf '\e]133;D;%s\a' "$status" >&2
  # A program that a signal ended, or an ssh that lost its link, may have left reports of the mouse,
  # the focus or the keys on. They would be typed at the prompt.
  ((status > 128)) && builtin printf '\e[?1000;1002;1003;1004;1006l\e[=0u' >&2
  _moorage_state=done
  return "$status"
}

_moorage_run() {
  if [[ -x $_moorage_wrappers/$1 ]]; then "$_moorage_wrappers/$1" "${@:2}"; else command "$@"; fi
}

_moorage_wrap() {
  local path name
  [[ -o noglob ]] && return
  for path in "$_moorage_wrappers"/*; do
    name=${path##*/}
    if [[ -f $path ]] && ! builtin declare -F "$name" && builtin type -P "$name"; then
      builtin eval "function $name { _moorage_run $name \"\$@\"; }"
    fi
  done >/dev/null
}

_moorage_prompt() {
  # Again, for when the user has replaced the start of PROMPT_COMMAND.
  _moorage_done && :
  local mark='\e]133;C\a'
  builtin shopt -q promptvars && mark='$(_moorage_output)'
  [[ ${PS0-} == *"$mark"* ]] || PS0=${PS0-}$mark
  builtin export -n PS0
  _moorage_state=prompt
  _moorage_entry=$(HISTTIMEFORMAT='' builtin history 1)
  if builtin shopt -q failglob; then
    builtin shopt -u failglob
    _moorage_wrap
    builtin shopt -s failglob
  else
    _moorage_wrap
  fi
  { builtin printf '\e]7;file://'; _moorage_encode "$PWD"; builtin printf '\a\e]133;A\a'; } >&2
}

_moorage_install() {
  local version=$((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1]))
  builtin unset _moorage_file _moorage_options
  builtin unset -f _moorage_install
  # On another machine this folder holds `moorage`, and a profile may have reset the PATH.
  [[ ! ${MOORAGE_BIN-} || :$PATH: == *":$MOORAGE_BIN:"* ]] || PATH=$MOORAGE_BIN:$PATH
  # A shell from the command line inherits a PATH that these start-up files have added to already.
  local rest=$PATH: unique=:
  while [[ $rest ]]; do
    [[ $unique == *":${rest%%:*}:"* ]] || unique+=${rest%%:*}:
    rest=${rest#*:}
  done
  PATH=${unique:1:${#unique}-2}
  # PS0 came with 4.4, and lists of prompt commands with 5.1.
  if ! { ((version >= 404)) && (PROMPT_COMMAND=) 2>/dev/null; }; then
    builtin printf '\e]133;D\a' >&2 # The start-up is over, which a wake waits for.
    return 0
  fi
  PROMPT_COMMAND=_moorage_done${PROMPT_COMMAND:+$'\n'$PROMPT_COMMAND}
  if ((version >= 501)); then
    PROMPT_COMMAND+=(_moorage_prompt)
  else
    PROMPT_COMMAND+=$'\n_moorage_prompt'
  fi
  builtin export -n PROMPT_COMMAND
}

# What bash itself would read, in its order. Not in a function, where `declare` makes locals.
if builtin shopt -q login_shell; then
  if [[ $_moorage_options != *" --noprofile "* ]]; then
    [[ -r /etc/profile ]] && builtin source /etc/profile
    for _moorage_file in ~/.bash_profile ~/.bash_login ~/.profile; do
      [[ -r $_moorage_file ]] && break
    done
    [[ -r $_moorage_file ]] && builtin source "$_moorage_file"
  fi
elif [[ $_moorage_options != *" --norc "* ]]; then
  for _moorage_file in /etc/bash.bashrc /etc/bash/bashrc; do
    [[ -r $_moorage_file ]] && break
  done
  [[ -r $_moorage_file ]] && builtin source "$_moorage_file"
  [[ -r ~/.bashrc ]] && builtin source ~/.bashrc
fi

_moorage_install
