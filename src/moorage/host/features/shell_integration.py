"""Starts bash, zsh and fish with the integration."""

from moorage.host.core import Host
from moorage.host.plan import Plan
from moorage.host.shell import integrated, wrappers_folder
from moorage.host.shell.prompts import INTEGRATED
from moorage.host.terminal import Terminal
from moorage.protocol.sensors import SensorSettings


def install(host: Host) -> None:
    async def integrate(terminal: Terminal, plan: Plan) -> None:
        wanted = host.settings.section(SensorSettings).shell_integration
        launch = integrated(plan.argv, plan.env) if wanted else None
        terminal.set_note(INTEGRATED, True if launch else None)
        if launch is not None:
            plan.argv, added = launch
            plan.env |= added | {"MOORAGE_WRAPPERS": str(wrappers_folder(host.home))}

    host.launch_hooks.append(integrate)
