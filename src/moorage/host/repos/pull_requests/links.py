"""Watches terminal output for signs of a new pull request: its link, or a finished `gh` command."""

import re

from moorage import screen
from moorage.host.repos.pull_requests.polling import PullRequestPollers
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.terminal import Terminal

# Links are remembered so that each is reported once, however often a program redraws it.
MAX_LINKS_REMEMBERED = 32

_LINKS_NOTE = "pull_request_links"
_PULL_REQUEST_URL = re.compile(
    r"https://[^/\s]+(?:/[^/\s]+){2,8}/(?:pull|pulls|pull-requests|merge_requests)/[0-9]+"
)


def watch_output(events: TerminalEvents, pollers: PullRequestPollers) -> None:
    def refresh(terminal: Terminal) -> None:
        if git := terminal.observed.git:
            pollers.refresh(git.worktree)

    def on_effect(terminal: Terminal, effect: screen.Effect) -> None:
        match effect:
            case screen.PrintedLink(url) if link := _PULL_REQUEST_URL.match(url):
                seen = terminal.note(_LINKS_NOTE, list[str]) or []
                if link[0] not in seen:
                    terminal.set_note(_LINKS_NOTE, [*seen, link[0]][-MAX_LINKS_REMEMBERED:])
                    terminal.raise_fact("link", url=link[0])
                    refresh(terminal)
            case screen.PromptMark("done") if last := terminal.observed.last_command:
                if "gh" in (last.text or "").split():
                    refresh(terminal)

    events.effect.connect(on_effect)
