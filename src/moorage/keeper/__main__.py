"""The keeper's entry point: `python -m moorage.keeper STATE CONFIG`."""

from moorage.home.daemons import become_daemon
from moorage.keeper.server import Keeper

Keeper(become_daemon("keeper")).run()
