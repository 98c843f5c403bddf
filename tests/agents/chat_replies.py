"""What the mock says through the chat completions API, given the tools that an agent offers."""

import json
import re

SHELL_TOOLS = ("bash", "Bash", "run_shell_command", "run_commands")
QUESTION_TOOLS = ("AskUserQuestion", "ask_user_question", "ask_user", "ask_question", "question")
# Aider offers no tools. This is in the system prompt of its main request only.
AIDER_MAIN_REQUEST = "SEARCH/REPLACE"


def deltas(request, reply, side_reply, command, question):
    """The pieces of the message, and why it ends. A side request gets `side_reply`."""
    text = json.dumps([each for each in request["messages"] if each["role"] != "system"])
    tools = {tool["function"]["name"]: tool["function"] for tool in request.get("tools") or ()}
    if not tools and AIDER_MAIN_REQUEST in json.dumps(request["messages"][0]):
        if "MAKE a" in json.dumps([m for m in request["messages"] if m["role"] == "user"][-1]):
            reply = [*reply, f"\n\n```bash\n{command}\n```\n"]
    elif not tools:
        reply = [side_reply]
    elif '"tool_call_id"' not in text and re.search(r"MAKE a|(?<!T)ASK me", text):
        names = SHELL_TOOLS if "MAKE a" in text else QUESTION_TOOLS
        if tool := next(filter(None, map(tools.get, names)), None):
            return [
                {"role": "assistant", "tool_calls": [_call(tool, command, question)]}
            ], "tool_calls"
    return [{"role": "assistant", "content": piece} for piece in reply], "stop"


def _call(tool, command, question):
    """A call with those of the arguments that this agent's tool takes."""
    labels = [option["label"] for option in question["options"]]
    known = {
        "command": command,
        "commands": [command],
        "description": "Makes a file",
        "questions": [{key: question[key] for key in ("question", "header", "options")}],
        "question": question["question"],
        "choices": labels,
        "options": labels,
        "message": question["question"],
        "requestedSchema": {"properties": {"colour": {"type": "string", "enum": labels}}},
    }
    arguments = {name: known[name] for name in tool["parameters"]["properties"] if name in known}
    function = {"name": tool["name"], "arguments": json.dumps(arguments)}
    return {"index": 0, "id": "call_1", "type": "function", "function": function}
