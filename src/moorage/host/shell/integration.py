"""Starts bash, zsh and fish with the integration."""

from moorage.home import Home
from moorage.host.preferences import Preferences
from moorage.host.shell import integrated, wrappers_folder
from moorage.host.shell.launch import without_startup_files
from moorage.host.shell.prompts import INTEGRATED
from moorage.host.shell.startup import WAITING_LINE
from moorage.host.terminal.launch_plan import LaunchPlan, LaunchStep
from moorage.host.terminal.terminal import Terminal
from moorage.host.user_environment import user_environment
from moorage.protocol.sensors import SensorSettings


def shell_integration_step(home: Home, preferences: Preferences) -> LaunchStep:
    async def integrate(terminal: Terminal, plan: LaunchPlan) -> None:
        if plan.typed and await user_environment.shell_is_taken_over():
            # The line would reach tmux or the like. Skip the files, and pass their variables.
            base = user_environment.for_shell()
            own = {name: value for name, value in plan.env.items() if base.get(name) != value}
            plan.argv, added = without_startup_files(plan.argv)
            plan.env = await user_environment.current() | own | added
        if WAITING_LINE in terminal.private_blobs.names():
            terminal.private_blobs.delete(WAITING_LINE)
        wanted = preferences.settings.section(SensorSettings).shell_integration
        launch = integrated(plan.argv, plan.env) if wanted else None
        terminal.set_note(INTEGRATED, True if launch else None)
        if launch is not None:
            plan.argv, added = launch
            plan.env |= added | {"MOORAGE_WRAPPERS": str(wrappers_folder(home))}
            if plan.typed:
                terminal.private_blobs.put(WAITING_LINE, plan.typed)
                plan.typed = b""

    return integrate
