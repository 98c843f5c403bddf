"""What a push message says. `web/public/push-worker.js` shows it. Pure."""

from urllib.parse import urlencode

import msgspec

from moorage.protocol.attention import Notice

HEADLINES = {
    "question": "Needs you",
    "done": "Finished",
    "error": "Stopped with an error",
    "bell": "Rang the bell",
    "notification": "Sent a notification",
    "exit": "Failed",
    "check": "Failed its check",
    "limit": "Reached a limit",
    "memory": "Low on memory",
}
# A message may have about 4,000 bytes, and JSON takes up to six for a character.
MAX_NAME_CHARS, MAX_BODY_CHARS = 80, 400


def headline_of(notice: Notice) -> str:
    return "Pull request" if notice.pull_request else HEADLINES[notice.kind]


def push_message(notice: Notice, name: str, *, hide_text: bool) -> bytes:
    title, body = f"Moorage: {headline_of(notice)}", ""
    if not hide_text:
        title = f"{name[:MAX_NAME_CHARS]}: {headline_of(notice)}"
        body = notice.reply or ": ".join(filter(None, (notice.title, notice.text)))
    return msgspec.json.encode(
        {
            "title": title,
            "body": body if len(body) <= MAX_BODY_CHARS else f"{body[: MAX_BODY_CHARS - 1]}…",
            # A page's own notification has this tag too, so that one replaces the other.
            "tag": notice.id[:200],
            "url": f"/#{urlencode({'page': 'inbox', 'from': notice.terminal})}",
        }
    )
