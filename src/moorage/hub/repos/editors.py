"""Works out how to open a file at a line in the user's editor.

A graphical editor gets a link, because it runs where the browser does, which may not be here.
"""

from pathlib import PurePosixPath
from urllib.parse import quote, urlencode

from moorage.hub.settings.live import LiveSettings
from moorage.protocol.reading import EditorLaunch, EditorSettings, GetEditorLaunch
from moorage.protocol.remote import HostSettings
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router

# $1 is the file and $2 the line. As in git, the variable may hold arguments and quotes.
_RUN_EDITOR = """printf '\\033]2;Editor\\007'
editor=${VISUAL:-${EDITOR:-vi}}
program=${editor%% *}
case ${program##*/} in
code | code-insiders | codium | cursor) set -- --goto "$1:$2" ;;
hx | helix | subl | zed) set -- "$1:$2" ;;
idea | pycharm | webstorm | goland | clion | phpstorm | rider) set -- --line "$2" "$1" ;;
*) set -- "+$2" "$1" ;;
esac
eval "exec $editor \\"\\$@\\""
"""


def editor_launch(
    editor: EditorSettings, call: GetEditorLaunch, host: HostSettings | None
) -> EditorLaunch:
    """`host` is None for this machine. Where no link can name the file, a terminal is used."""
    path = PurePosixPath(call.worktree, call.file)
    place = f"{quote(str(path))}:{call.line}"
    reachable = host is None or not host.command
    ssh = host and quote((host.ssh or call.location).removeprefix("ssh://"), safe="@:")
    if editor.open_in in ("vscode", "cursor") and reachable:
        authority = f"vscode-remote/ssh-remote+{ssh}" if ssh else "file"
        return EditorLaunch(url=f"{editor.open_in}://{authority}{place}")
    if editor.open_in == "zed" and reachable:
        return EditorLaunch(url=f"zed://{f'ssh/{ssh}' if ssh else 'file'}{place}")
    if editor.open_in == "jetbrains" and host is None:
        # These links count lines from 0.
        query = {
            "project": PurePosixPath(call.worktree).name,
            "path": f"{call.file}:{call.line - 1}",
        }
        address = f"jetbrains://{editor.jetbrains_ide}/navigate/reference"
        return EditorLaunch(url=f"{address}?{urlencode(query, quote_via=quote)}")
    return EditorLaunch(argv=("sh", "-c", _RUN_EDITOR, "editor", str(path), str(call.line)))


def register(router: Router, *, settings: LiveSettings) -> None:
    async def serve(call: GetEditorLaunch, _: Channel) -> EditorLaunch:
        host = settings.current.tables(HostSettings).get(call.location)
        return editor_launch(settings.current.section(EditorSettings), call, host)

    router.add(GetEditorLaunch, serve)
