"""Turns the sensors on."""

from moorage.host.core import Host
from moorage.host.sensors import commands, process


def install(host: Host) -> None:
    for sensor in (process, commands):
        sensor.install(host)
