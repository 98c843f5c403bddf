"""Reads a task list: plain lines or a Markdown list, with indented continuation lines. Pure."""

import re
import textwrap
from dataclasses import dataclass, field

from moorage.protocol.errors import MoorageError
from moorage.protocol.tasks import MAX_LIST_BYTES, MAX_QUEUED, Task

# Byte order marks, and the colour codes of a list that a program printed.
_UNPRINTED = re.compile(r"\ufeff|\x1b\[[0-9;]*m")
_MARKER = re.compile(r"(?:[-*+•◦▪–]|\d{1,4}[.)])(?:\s+|$)")
_CHECKBOX = re.compile(r"\[([ xX-])\](?:\s+|$)")
_OPEN_ITEM = re.compile(r"[-*+] +\[ \]")
_HEADING = re.compile(r"#{1,6}(\s.*)?|\*\*[^*]+\*\*:?")
_RULE = re.compile(r"([-=_*])(\s*\1){2,}")
_FENCE = re.compile(r"```(?!.*`)|~~~")
_LIST_TITLE = re.compile(r"(?i)(my )?(tasks?|task list|to[- ]?dos?|prompts?|backlog):?")
_FRONT_MATTER = re.compile(r"\A---\n\w+:.*?\n---\n", re.DOTALL)
_COMMENT = re.compile(r"^<!--.*?-->", re.DOTALL | re.MULTILINE)
# A list as it is copied from a chat: in a code block, perhaps after a line that introduces it.
_IN_CODE_BLOCK = re.compile(r"(.*:\s*\n)?```(?:md|markdown|te?xt)?\n((?:(?!```).*\n)+)```")
_STRUCK_OUT = re.compile(r"~~.+~~")
# Its value is one word, so that a sentence is not taken for it. `Model: User` is often no option.
_OPTION = re.compile(
    r"(?:[-*] )?((?i:branch|after|agent|permissions?)|model): *([^\s,]+(?:, *[^\s,]+)*),?(?: +#.*)?"
)


@dataclass
class _Entry:
    """A line that is not indented under another, and the lines that are indented under it."""

    text: str
    indent: int
    is_item: bool  # It has a bullet, a number or a checkbox.
    skipped: bool = False
    blank_follows: bool = False
    rest: list[str] = field(default_factory=list)
    options: dict[str, str] = field(default_factory=dict)


def parse(text: str) -> list[Task]:
    """Headings, the prose around a Markdown list, and checked items are not tasks."""
    if len(text.encode(errors="replace")) > MAX_LIST_BYTES:
        raise MoorageError("limit", f"a task list may have {MAX_LIST_BYTES:,} bytes; split it")
    if "\0" in text:
        raise MoorageError("invalid", "the task list is not text; save it as plain UTF-8")
    text = re.sub(r"\r\n?", "\n", _UNPRINTED.sub("", text).replace("\xa0", " "))
    block = _IN_CODE_BLOCK.fullmatch(text.strip())
    if block and (not block[1] or _is_list(block[2])):
        text = block[2]
    entries = _entries(_COMMENT.sub("", _FRONT_MATTER.sub("", text)).split("\n"))
    tasks = [task for entry in _without_prose(entries) if (task := _task_of(entry))]
    if len(tasks) > MAX_QUEUED:
        raise MoorageError(
            "limit", f"the list has {len(tasks):,} tasks, and the queue holds {MAX_QUEUED:,}"
        )
    return tasks


def _is_list(text: str) -> bool:
    return all(_MARKER.match(line) for line in text.splitlines() if line[:1].strip())


def _without_prose(entries: list[_Entry]) -> list[_Entry]:
    """Only the items, if every other line looks like prose. Otherwise the list is a mixed one."""
    items = [entry for entry in entries if entry.is_item]
    first = entries.index(items[0]) if items else 0
    has_introduction = (
        first > 0
        and entries[first - 1].blank_follows
        and (first <= len(items) or entries[first - 1].text.endswith((".", ":")))
    )

    def is_prose(at: int, entry: _Entry) -> bool:
        in_introduction = has_introduction and at < first
        return not entry.options and (in_introduction or entry.text.endswith((".", "!")))

    plain = ((at, e) for at, e in enumerate(entries) if not e.is_item and _task_of(e))
    return items if items and all(is_prose(*each) for each in plain) else entries


def _continues_sentence(entry: _Entry, text: str) -> bool:
    """Markdown lets an item's text wrap onto a line that is not indented."""
    unfinished = entry.text[:1].isupper() and not entry.text.endswith((".", "!", "?", ":"))
    return entry.is_item and unfinished and not entry.rest and text[:1].islower()


def _entries(lines: list[str]) -> list[_Entry]:
    entries: list[_Entry] = []
    current: _Entry | None = None
    fenced = False
    for line in lines:
        text = line.strip()
        indent = len(line[: len(line) - len(line.lstrip())].expandtabs(4))
        at_fence = bool(_FENCE.match(text))
        if current and (fenced or at_fence):
            current.rest.append(line.rstrip())
            fenced ^= at_fence
        elif current and not text:
            current.rest.append("")
            current.blank_follows = True
        elif current and indent > current.indent + 1:
            if option := _OPTION.fullmatch(text):
                name = option[1].lower().removesuffix("s")
                earlier = current.options.get("after", "") if name == "after" else ""
                current.options[name] = f"{earlier},{option[2]}".lstrip(",")
            elif current.skipped and _OPEN_ITEM.match(text):
                entries.append(current := _entry_of(text, indent))
            else:
                current.rest.append(line.rstrip())
        elif _RULE.fullmatch(text):
            # Directly under a line that stands alone, a rule makes that line a heading.
            if current and not current.is_item and not current.rest:
                current.skipped = len(entries) == 1 or entries[-2].blank_follows
            current = None
        elif _HEADING.fullmatch(text) or _LIST_TITLE.fullmatch(text) or at_fence:
            current = None
        elif current and _continues_sentence(current, text):
            current.text += f" {text}"
        elif text:
            entries.append(current := _entry_of(text, indent))
    return entries


def _entry_of(text: str, indent: int) -> _Entry:
    if marker := _MARKER.match(text):
        text = text[marker.end() :]
    if box := _CHECKBOX.match(text):
        text = text[box.end() :]
    skipped = (box and box[1] != " ") or _STRUCK_OUT.fullmatch(text)
    return _Entry(text, indent, bool(marker or box), skipped=bool(skipped))


def _task_of(entry: _Entry) -> Task | None:
    rest = textwrap.dedent("\n".join(entry.rest)).rstrip()
    introduces_others = entry.text.endswith(":") and not (entry.is_item or rest)
    prompt = f"{entry.text}\n{rest}".strip()
    if entry.skipped or introduces_others or not prompt:
        return None
    return Task(
        prompt,
        branch=entry.options.get("branch"),
        after=tuple(re.findall(r"[^\s,]+", entry.options.get("after", ""))),
        command=entry.options.get("agent"),
        model=entry.options.get("model"),
        permission_mode=entry.options.get("permission"),
    )
