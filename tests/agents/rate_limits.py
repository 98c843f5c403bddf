"""What the mock answers with status 429, in the form that each agent's own service uses."""

import json
import time

MESSAGE = "Rate limit reached for the mock"
GOOGLE = "type.googleapis.com/google.rpc."


def refuse(handler, resets_at):
    """With `resets_at` a quota is used up until then. With 0 the requests only came too fast."""
    error = {"type": "rate_limit_error", "message": MESSAGE}
    headers = {"Content-Type": "application/json"}
    seconds = round(resets_at - time.time())
    if "/v1beta/" in handler.path:
        error |= {"code": 429, "status": "RESOURCE_EXHAUSTED"}
        error["details"] = [{"@type": f"{GOOGLE}RetryInfo", "retryDelay": f"{max(seconds, 5)}s"}]
    elif resets_at and "/responses" in handler.path:
        error |= {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": resets_at}
    elif resets_at:
        headers["Retry-After"] = seconds
        headers["anthropic-ratelimit-unified-status"] = "rejected"
        headers["anthropic-ratelimit-unified-reset"] = resets_at
        headers["anthropic-ratelimit-unified-representative-claim"] = "five_hour"
    handler.send_response(429)
    for name, value in headers.items():
        handler.send_header(name, value)
    handler.end_headers()
    handler.wfile.write(json.dumps({"type": "error", "error": error}).encode())


def as_claude_subscriber(env):
    """Claude Code names the time of a reset only for a subscription. The token is made up."""
    others = {name: value for name, value in env.items() if name != "ANTHROPIC_API_KEY"}
    return others | {"CLAUDE_CODE_OAUTH_TOKEN": "mock-token"}
