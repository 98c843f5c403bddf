# Moorage's integration for zsh. Zsh reads this through ZDOTDIR, which is put back at once, so
# it finds the user's other start-up files by itself.
# A zsh that runs already sources it, with the folder of wrappers as its argument.

builtin typeset -g _moorage_wrappers=${1-${MOORAGE_WRAPPERS-}}
if (($#)); then
  builtin export MOORAGE_GENERATION=$((${MOORAGE_GENERATION-0} + 1))
else
  if [[ -n ${MOORAGE_ZDOTDIR+set} ]]; then ZDOTDIR=$MOORAGE_ZDOTDIR; else builtin unset ZDOTDIR; fi
  [[ -z $MOORAGE_NO_RCS ]] || builtin unsetopt rcs
  builtin unset MOORAGE_NO_RCS MOORAGE_ZDOTDIR MOORAGE_WRAPPERS
fi

# The functions come first, so that no alias of the user's is expanded in them.

# Straight to the tty: some prompts capture what is printed while the shell starts.
_moorage_tell() {
  builtin emulate -L zsh
  local text=${2//\%/%25}
  text=${${text//;/%3B}// /%20}
  text=${${text//$'\n'/%0A}//$'\t'/%09}
  builtin print -rn -- $'\e]'$1${text//[[:cntrl:]]/}$'\a' >>$TTY
}

_moorage_output() {
  _moorage_schedule_check
  if [[ -o hist_ignore_space && $1 == ' '* ]]; then
    _moorage_tell '133;C'
  else
    _moorage_tell '133;C;cmdline_url=' "${1:0:2000}"
  fi
}

_moorage_done() {
  local code=$?
  _moorage_tell "133;D;$code"
  # A program that a signal ended, or an ssh that lost its link, may have left reports of the mouse,
  # the focus or the keys on. They would be typed at the prompt.
  if ((code > 128)); then builtin print -rn -- $'\e[?1000;1002;1003;1004;1006l\e[=0u' >>$TTY; fi
}

# `print -z`, push-line and hist_verify stack text for the next line, and `exec` must not type
# after it. A hook in the line editor could tell too, but one can loop with those of plugins.
_moorage_begun() {
  builtin emulate -L zsh -o no_multibyte
  local line
  IFS= builtin read -rz -d '' line
  [[ -n $line ]] || return 0
  builtin print -rz -- $line
  _moorage_tell '633;B;begun'
}

_moorage_run() {
  if [[ -x $_moorage_wrappers/$1 ]]; then "$_moorage_wrappers/$1" "${@:2}"; else command "$@"; fi
}

_moorage_prompt() {
  builtin emulate -L zsh
  local name
  for name in $_moorage_wrappers/*(N:t); do
    if ! builtin functions $name && builtin whence -p $name; then
      builtin eval "function $name { _moorage_run $name \"\$@\" }"
    fi >/dev/null
  done
  _moorage_begun
  _moorage_tell '7;file://' $PWD
  _moorage_tell '133;A'
}

# Puts our hooks around the user's.
_moorage_hook() {
  builtin emulate -L zsh
  precmd_functions=(_moorage_done ${precmd_functions:#_moorage_*} _moorage_prompt)
  preexec_functions=(${preexec_functions:#_moorage_*} _moorage_output)
}

# A start-up file or a command may assign to the lists of hooks. A scheduled command is out of its
# reach, and runs before the next prompt, after the hooks.
_moorage_schedule_check() {
  builtin sched +0 _moorage_check 2>/dev/null || :
}

_moorage_check() {
  local code=$?
  builtin emulate -L zsh
  if ((${+functions[_moorage_install]})); then
    _moorage_install
  elif ((!${precmd_functions[(I)_moorage_prompt]})); then
    _moorage_hook
    _moorage_tell "133;D;$code"
    _moorage_prompt
  elif ((!${preexec_functions[(I)_moorage_output]})); then
    _moorage_hook
  fi
}

# At the first prompt the user's hooks are all there.
_moorage_install() {
  builtin emulate -L zsh
  _moorage_hook
  # On another machine this folder holds `moorage`, and a profile may have reset the PATH.
  [[ -z $MOORAGE_BIN || :$PATH: == *":$MOORAGE_BIN:"* ]] || PATH=$MOORAGE_BIN:$PATH
  # A shell from the command line inherits a PATH that these start-up files have added to already.
  path=("${(@u)path}")
  builtin unfunction _moorage_install
  _moorage_prompt
}

# This shell only reports its environment, and must do so even if a start-up file ends it.
if [[ -n ${MOORAGE_REPORT-} ]]; then
  builtin alias exec='exec $(/bin/sh "$MOORAGE_REPORT" leaving)'
  zshexit() { /bin/sh "$MOORAGE_REPORT" leaving }
fi

if (($#)); then
  _moorage_tell '133;D;0' # The end of the command that started this shell.
elif [[ -o rcs && -r ${ZDOTDIR-$HOME}/.zshenv ]]; then
  builtin source -- "${ZDOTDIR-$HOME}/.zshenv"
fi
builtin typeset -ga precmd_functions preexec_functions
precmd_functions+=(_moorage_install)
_moorage_schedule_check
