# Moorage's integration for fish. Fish reads this after the user's configuration.
# A fish that runs already sources it, with the folder of wrappers as its argument.

set -g _moorage_wrappers $MOORAGE_WRAPPERS $argv
set -q argv[1]; and set -gx MOORAGE_GENERATION (math "0$MOORAGE_GENERATION" + 1)
set -e MOORAGE_SCRIPT
set -e MOORAGE_WRAPPERS

# On another machine this folder holds `moorage`, and a profile may have reset the PATH.
if set -q MOORAGE_BIN; and not contains -- $MOORAGE_BIN $PATH
    set -p PATH $MOORAGE_BIN
end

# A shell from the command line inherits a PATH that the configuration has added to already.
set -l unique
set -l folder
for folder in $PATH
    contains -- $folder $unique; or set -a unique $folder
end
set PATH $unique

function _moorage_run
    if test -x $_moorage_wrappers/$argv[1]
        $_moorage_wrappers/$argv[1] $argv[2..-1]
    else
        command $argv
    end
end

function _moorage_wrap --on-event fish_prompt
    for path in $_moorage_wrappers/*
        set -l name (string replace -r '.*/' '' -- $path)
        if command -sq $name; and not functions -q $name
            eval "function $name; _moorage_run $name \$argv; end"
        end
    end
end

# A command can leave text on the next line, and `exec` must not type after it.
function _moorage_begun --on-event fish_prompt
    commandline | string length -q; and printf '\e]633;B;begun\a'
end

# A program that a signal ended, or an ssh that lost its link, may have left reports of the mouse,
# the focus or the keys on. They would be typed at the prompt.
function _moorage_reset_reports --on-event fish_postexec
    test $status -gt 128; and printf '\e[?1000;1002;1003;1004;1006l\e[=0u'
end

# From version 4 on, fish sends all of these by itself.
if string match -qr '^[23]\.' -- $version
    function _moorage_prompt --on-event fish_prompt --on-event fish_cancel
        printf '\e]7;file://%s\a\e]133;A\a' (string escape --style=url -- $PWD)
    end

    function _moorage_output --on-event fish_preexec
        printf '\e]133;C;cmdline_url=%s\a' (string escape --style=url -- $argv[1] | string sub -l 6000)
    end

    function _moorage_done --on-event fish_postexec
        printf '\e]133;D;%s\a' $status
    end
end
