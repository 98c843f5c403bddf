"""Each module here has an `install(hub)`, which the hub calls as it starts."""
