"""Shell integration: prompt marks and folder reports from bash, zsh and fish, with no set-up."""

from moorage.host.shell.launch import integrated
from moorage.host.shell.wrappers import set_wrappers, wrappers_folder

__all__ = ["integrated", "set_wrappers", "wrappers_folder"]
