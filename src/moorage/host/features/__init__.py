"""What the host does beyond keeping terminals. Each module's `install(host)` is called at start."""
