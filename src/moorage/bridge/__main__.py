"""The bridge's entry point, which `install.py` runs: `python -m moorage.bridge FOLDER REQUEST`."""

import asyncio
import json
import os
import sys
from pathlib import Path

from moorage.bridge import daemons
from moorage.bridge.install import report
from moorage.bridge.relay import relay
from moorage.home import Home
from moorage.keeper.control import StartFailure

request = json.loads(sys.argv[2])
home = Home.at(Path(sys.argv[1], "state"))
try:
    home.create()
    daemons.take_bridge_lock(home, request["owner"])
    daemons.ensure_running(home, lambda step: report(request, step=step))
except StartFailure as failure:
    report(request, error=str(failure))
except OSError as error:
    report(request, error=f"cannot use {home.state} there: {error.strerror}; make room there")
else:
    report(request, ready=True)
    if asyncio.new_event_loop().run_until_complete(relay(home, request["silence_seconds"])):
        daemons.stop_all(home)
os._exit(0)  # Exit without joining threads: one may still be waiting for the host to start.
