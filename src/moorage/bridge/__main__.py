import asyncio
import json
import os
import sys
from pathlib import Path

from moorage.bridge import daemons
from moorage.bridge.install import tell
from moorage.bridge.relay import relay
from moorage.home import Home
from moorage.keeper.control import StartFailure

request = json.loads(sys.argv[2])
home = Home.at(Path(sys.argv[1], "state"))
try:
    home.create()
    daemons.take_over(home, request["owner"])
    daemons.bring_up(home, lambda step: tell(request, step=step))
except StartFailure as failure:
    tell(request, error=str(failure))
except OSError as error:
    tell(request, error=f"cannot use {home.state} there: {error.strerror}; make room there")
else:
    tell(request, ready=True)
    if asyncio.new_event_loop().run_until_complete(relay(home, request["silence_seconds"])):
        daemons.end_all(home)
os._exit(0)  # A worker may still be waiting for a host that nobody wants now.
