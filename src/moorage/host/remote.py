"""What a host does for a hub on another machine: its ports, and the forwarded SSH agent."""

import asyncio
import os

from moorage.home import Home, remote
from moorage.host.preferences import Preferences
from moorage.host.terminal.launch_plan import LaunchPlan, LaunchStep
from moorage.host.terminal.terminal import Terminal
from moorage.host.user_environment import user_environment
from moorage.protocol.errors import MoorageError
from moorage.protocol.remote import Tunnel
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tunnel import splice


def register(router: Router, home: Home, preferences: Preferences) -> None:
    async def tunnel(call: Tunnel, channel: Channel) -> None:
        # A dev server bound to "localhost" may listen on either address.
        for address in ("127.0.0.1", "::1"):
            try:
                reader, writer = await asyncio.open_connection(address, call.port)
            except OSError:
                continue
            return await splice(channel, reader, writer)
        raise MoorageError("unreachable", f"nothing listens on port {call.port}")

    def use_forwarded_ssh_agent() -> None:
        if (link := remote.ssh_agent_link(home)).is_symlink():
            user_environment.update_session({"SSH_AUTH_SOCK": str(link)})

    router.add(Tunnel, tunnel)
    preferences.changed.connect(use_forwarded_ssh_agent)


def path_step(home: Home) -> LaunchStep:
    """Puts the `moorage` command on the PATH of each terminal."""

    async def add_command(_: Terminal, plan: LaunchPlan) -> None:
        folder = str(remote.bin_folder(home))
        # Some systems' /etc/profile resets PATH. Shell integration puts the folder back.
        plan.env["MOORAGE_BIN"] = folder
        if folder not in plan.env["PATH"].split(os.pathsep):
            plan.env["PATH"] = folder + os.pathsep + plan.env["PATH"]

    return add_command
