"""What a host does for a hub on another machine: its ports, and the forwarded SSH agent."""

import asyncio
import os

from moorage.home import remote
from moorage.host.core import Host
from moorage.host.plan import Plan
from moorage.host.terminal import Terminal
from moorage.protocol.errors import MoorageError
from moorage.protocol.remote import Tunnel
from moorage.rpc.channel import Channel
from moorage.rpc.tunnel import splice


def install(host: Host) -> None:
    if not remote.is_remote(host.home):
        return

    async def tunnel(call: Tunnel, channel: Channel) -> None:
        # Dev servers that are told "localhost" listen on either.
        for address in ("127.0.0.1", "::1"):
            try:
                reader, writer = await asyncio.open_connection(address, call.port)
            except OSError:
                continue
            return await splice(channel, reader, writer)
        raise MoorageError("unreachable", f"nothing listens on port {call.port}")

    def use_agent() -> None:
        """In the host's own environment, so that the git that it runs has the agent too."""
        if (link := remote.agent_link(host.home)).is_symlink():
            os.environ["SSH_AUTH_SOCK"] = str(link)

    async def add_command(_: Terminal, plan: Plan) -> None:
        folder = str(remote.programs_folder(host.home))
        # Some systems' /etc/profile resets PATH. Shell integration puts the folder back.
        plan.env["MOORAGE_BIN"] = folder
        if folder not in plan.env["PATH"].split(os.pathsep):
            plan.env["PATH"] = folder + os.pathsep + plan.env["PATH"]

    host.router.add(Tunnel, tunnel)
    host.configured.connect(use_agent)
    host.launch_hooks.insert(0, add_command)
