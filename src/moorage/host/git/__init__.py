"""The one way in which the host runs the user's git, and its companions such as gh."""

from moorage.host.git.process import Output, run_program
from moorage.host.git.running import change_git, read_git

__all__ = ["Output", "change_git", "read_git", "run_program"]
