"""The host: reads every PTY on its machine into a screen model, and serves the host protocol."""
