"""Pull requests, which are read and created through the user's `gh`."""
