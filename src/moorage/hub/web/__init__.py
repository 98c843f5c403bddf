"""The web server: the app's files, the HTTP and WebSocket API, and who may use them."""
