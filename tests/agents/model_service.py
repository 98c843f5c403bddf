"""A stand-in, on loopback, for the model services of the shipped agents.

To a prompt that holds `MAKE` it answers with a command that needs permission, and to Claude Code's
`ASK me` with a question. To any other prompt it sends the pieces of the server's `reply`, with
`pause_seconds` between events. It answers nothing until the server is `released`, and while it is
`refusing` it answers with an error.

Agents also make requests of their own, such as for a title. Those offer no tools, and get `REPLY`.
Each answer reports the server's `usage`, its tokens in and out.
"""

import contextlib
import http.server
import json
import re
import threading
import time
import uuid

from tests.agents import chat_replies, rate_limits

COMMAND = "touch hello.txt"
REPLY = "All finished"
REFUSAL = "The mock declines"
QUESTION = {
    "question": "Which colour should it be?",
    "header": "Colour",
    "multiSelect": False,
    "options": [
        {"label": "Green", "description": "Like grass"},
        {"label": "Blue", "description": "Like the sea"},
    ],
}
GEMINI_MODEL = "gemini-2.5-flash"


def claude_events(request, reply, usage):
    text = json.dumps(request["messages"])
    tools = [tool.get("name") for tool in request.get("tools", [])]
    if "Bash" in tools and re.search(r"MAKE|\bASK me", text) and '"tool_result"' not in text:
        tool, arguments = "Bash", {"command": COMMAND}
        if "MAKE" not in text:
            tool, arguments = "AskUserQuestion", {"questions": [QUESTION]}
        block = {"type": "tool_use", "id": "toolu_1", "name": tool, "input": {}}
        deltas = [{"type": "input_json_delta", "partial_json": json.dumps(arguments)}]
    else:
        block = {"type": "text", "text": ""}
        deltas = [{"type": "text_delta", "text": piece} for piece in (reply if tools else [REPLY])]
    used = {"input_tokens": usage[0], "output_tokens": usage[1]}
    message = {"id": _new_id("msg"), "type": "message", "role": "assistant", "content": []}
    stop = "tool_use" if block["type"] == "tool_use" else "end_turn"
    return _named(
        ("message_start", {"message": message | {"model": request["model"], "usage": used}}),
        ("content_block_start", {"index": 0, "content_block": block}),
        *(("content_block_delta", {"index": 0, "delta": delta}) for delta in deltas),
        ("content_block_stop", {"index": 0}),
        ("message_delta", {"delta": {"stop_reason": stop}, "usage": used}),
        ("message_stop", {}),
    )


def codex_events(request, reply, usage):
    text = json.dumps(request["input"])
    main = "exec_command" in json.dumps(request) and "format" not in (request.get("text") or {})
    if main and "MAKE" in text and '"function_call_output"' not in text:
        asked = {
            "cmd": COMMAND,
            "justification": "May I?",
            "sandbox_permissions": "require_escalated",
        }
        item = {"type": "function_call", "call_id": "call_1", "name": "exec_command"}
        item["arguments"] = json.dumps(asked)
        streamed = []
    else:
        pieces = reply if main else [REPLY]
        content = [{"type": "output_text", "text": "".join(pieces)}]
        item = {
            "type": "message",
            "id": _new_id("msg"),
            "role": "assistant",
            "content": content,
        }
        streamed = [
            ("response.output_item.added", {"item": item | {"content": []}}),
            *(("response.output_text.delta", {"delta": piece}) for piece in pieces),
        ]
    response = {"id": _new_id("resp")}
    used = {"input_tokens": usage[0], "output_tokens": usage[1], "total_tokens": sum(usage)}
    return _named(
        ("response.created", {"response": response}),
        *streamed,
        ("response.output_item.done", {"item": item}),
        ("response.completed", {"response": response | {"usage": used}}),
    )


def gemini_events(request, reply, usage):
    text = json.dumps(request["contents"])
    parts = [{"text": piece} for piece in (reply if request.get("tools") else [REPLY])]
    if request.get("tools") and "MAKE" in text and '"functionResponse"' not in text:
        parts = [{"functionCall": {"name": "run_shell_command", "args": {"command": COMMAND}}}]
    candidates = [{"content": {"role": "model", "parts": [part]}} for part in parts]
    candidates[-1]["finishReason"] = "STOP"
    chunks = [{"candidates": [candidate]} for candidate in candidates]
    counts = ("promptTokenCount", "candidatesTokenCount", "totalTokenCount")
    chunks[-1]["usageMetadata"] = dict(zip(counts, (*usage, sum(usage)), strict=True))
    return [f"data: {json.dumps(chunk)}" for chunk in chunks]


def chat_events(request, reply, usage):
    """OpenAI's chat completions, which OpenCode and most other agents can use."""
    deltas, stop = chat_replies.deltas(request, reply, REPLY, COMMAND, QUESTION)
    choices = [{"index": 0, "delta": delta} for delta in deltas]
    choices[-1]["finish_reason"] = stop
    chunks = [{"choices": [choice]} for choice in choices]
    counts = ("prompt_tokens", "completion_tokens", "total_tokens")
    chunks[-1]["usage"] = dict(zip(counts, (*usage, sum(usage)), strict=True))
    return [*(f"data: {json.dumps(chunk)}" for chunk in chunks), "data: [DONE]"]


def _new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"


def _named(*events):
    return [f"event: {kind}\ndata: {json.dumps({'type': kind} | more)}" for kind, more in events]


ROUTES = {
    "/v1/messages": claude_events,
    "/v1/responses": codex_events,
    f"/v1beta/models/{GEMINI_MODEL}:streamGenerateContent": gemini_events,
    "/v1/chat/completions": chat_events,
}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if not (events := ROUTES.get(self.path.partition("?")[0])):
            return self.send_error(404)
        self.server.requests.append(body.decode())
        self.server.released.wait()
        if self.server.limited_until is not None:
            return rate_limits.refuse(self, self.server.limited_until)
        if self.server.refusing:
            return self.refuse()
        self.server.streaming.add(self)
        with contextlib.suppress(ConnectionError):  # After an interrupt.
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in events(json.loads(body), self.server.reply, self.server.usage):
                time.sleep(self.server.pause_seconds)
                self.wfile.write(f"{event}\n\n".encode())
        self.server.streaming.remove(self)
        return None

    def refuse(self):
        error = {"type": "invalid_request_error", "code": 400, "message": REFUSAL}
        self.send_response(400)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"type": "error", "error": error}).encode())

    def log_message(self, *_):
        pass


def serve():
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
    server.refusing, server.released = False, threading.Event()
    server.reply, server.pause_seconds = [REPLY], 0
    server.usage = (1, 1)
    server.limited_until = None  # Set it to get status 429. See `rate_limits.refuse`.
    server.streaming = set()  # The requests whose replies are being sent.
    server.released.set()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server
