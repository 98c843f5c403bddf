"""The door for browsers: who may come in, the app itself, and calls over HTTP and WebSocket."""
