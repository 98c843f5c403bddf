"""What the mock says through the chat completions API, given the tools that an agent offers."""

import json


def deltas(request, reply, side_reply, command, question):
    """The pieces of the message, and why it ends. A request of the agent's own gets `side_reply`."""
    text = json.dumps(request["messages"])
    if request.get("tools") and "MAKE" in text and '"tool_call_id"' not in text:
        asked = json.dumps({"command": command, "description": "Makes a file"})
        call = {"index": 0, "id": "call_1", "function": {"name": "bash", "arguments": asked}}
        return [{"tool_calls": [call]}], "tool_calls"
    return [{"content": p} for p in (reply if request.get("tools") else [side_reply])], "stop"
