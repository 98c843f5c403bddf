"""What Moorage knows about coding agents. No agent is named in code: each is a profile."""
