"""What a new user is offered: agents, repositories, and commands for a repository."""
