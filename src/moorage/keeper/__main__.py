from moorage.home.daemons import become_daemon
from moorage.keeper.server import Keeper

Keeper(become_daemon("keeper")).run()
