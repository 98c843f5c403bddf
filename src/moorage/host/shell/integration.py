"""Starts bash, zsh and fish with the integration."""

from moorage.home import Home
from moorage.host.preferences import Preferences
from moorage.host.shell import integrated, wrappers_folder
from moorage.host.shell.prompts import INTEGRATED
from moorage.host.terminal.launch_plan import LaunchPlan, LaunchStep
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.sensors import SensorSettings


def shell_integration_step(home: Home, preferences: Preferences) -> LaunchStep:
    async def integrate(terminal: Terminal, plan: LaunchPlan) -> None:
        wanted = preferences.settings.section(SensorSettings).shell_integration
        launch = integrated(plan.argv, plan.env) if wanted else None
        terminal.set_note(INTEGRATED, True if launch else None)
        if launch is not None:
            plan.argv, added = launch
            plan.env |= added | {"MOORAGE_WRAPPERS": str(wrappers_folder(home))}

    return integrate
