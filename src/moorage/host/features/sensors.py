"""Turns the sensors on."""

from moorage.host.core import Host
from moorage.host.sensors import activity, commands, git, process, pulls


def install(host: Host) -> None:
    for sensor in (process, commands, activity, git, pulls):
        sensor.install(host)
