"""Another machine: a real sshd on loopback, whose sessions get an empty home of their own."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.fake_agent import FakeAgent, install_fake_agent
from tests.support.instance import BASHRC, Instance, wait_until
from tests.support.network import Network, free_port

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"


def make_key(path, passphrase=""):
    for old in (path, path.with_suffix(".pub")):
        old.unlink(missing_ok=True)
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", passphrase, "-f", path], check=True)
    return path.with_suffix(".pub").read_text()


class Machine:
    """`ssh NAME` reaches it from `moorage`, through `network`. `far` is the Moorage there."""

    def __init__(self, moorage, name="far"):
        self.moorage, self.name = moorage, name
        self.far = far = Instance(moorage.folder / name, "home/.moorage/state")
        self.home = far.user_home
        self.key, self.known_hosts = far.folder / "key", far.folder / "known_hosts"
        (self.home / ".bash_profile").write_text(f"PATH={far.bin}:$PATH\n{BASHRC}")
        (self.home / ".bashrc").write_text(f"echo Noise from a start-up file\n{BASHRC}")
        (far.bin / "python3").symlink_to(Path(sys.executable).resolve())
        (far.bin / "python{}.{}".format(*sys.version_info)).symlink_to(far.bin / "python3")
        install_fake_agent(far.bin)
        self.allow(make_key(self.key))

        port = free_port()
        self.network = Network(port)
        self.known_hosts.write_text(f"{name} {make_key(far.folder / 'host_key')}")
        self._configure_ssh()
        self._sshd = self._start_sshd(port)

    def allow(self, public_key):
        (self.far.folder / "authorized_keys").write_text(public_key)

    def add(self, *options):
        self.moorage.run("host", "add", self.name, "--shell", "/bin/bash", *options)
        return self

    def until(self, state):
        def check(hosts):
            return self.name in hosts and hosts[self.name].state == state and hosts[self.name]

        return self.moorage.watch("hosts", check)

    def reconnect(self):
        self.network.restore()
        self.moorage.run("host", "connect", self.name)

    def destroy(self):
        self.network.close()
        self._sshd.kill()
        self._sshd.wait()
        self.far.destroy()

    def _configure_ssh(self):
        # OpenSSH finds its files by the password file and not by HOME.
        config, wrapper = self.moorage.folder / "ssh_config", self.moorage.bin / "ssh"
        wrapper.write_text(f'#!/bin/sh\nexec {shutil.which("ssh")} -F {config} "$@"\n')
        wrapper.chmod(0o755)
        options = {
            "Host": self.name,
            "HostName": "127.0.0.1",
            "Port": self.network.port,
            "HostKeyAlias": self.name,
            "IdentityFile": self.key,
            "IdentitiesOnly": "yes",
            "UserKnownHostsFile": self.known_hosts,
            "GlobalKnownHostsFile": os.devnull,
        }
        config.write_text(_lines(options) + (config.read_text() if config.exists() else ""))

    def _start_sshd(self, port):
        folder = self.far.folder
        env = {"HOME": self.home, "PATH": f"{self.far.bin}:{SYSTEM_PATH}", "TEST_INSTANCE": folder}
        env["MOORAGE_PASS_ENV"] = "TEST_INSTANCE"
        (folder / "banner").write_text("Authorised use only.\n")
        options = {
            "ListenAddress": f"127.0.0.1:{port}",
            "HostKey": folder / "host_key",
            "AuthorizedKeysFile": folder / "authorized_keys",
            "Banner": folder / "banner",
            "AuthenticationMethods": "publickey",
            "PermitUserRC": "no",
            "PidFile": "none",
            "StrictModes": "no",
            "SetEnv": " ".join(f"{key}={value}" for key, value in env.items()),
        }
        (folder / "sshd_config").write_text(_lines(options))
        if os.getuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        program = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
        assert program, "sshd is missing: run scripts/install-test-programs"
        command = [program, "-D", "-E", folder / "sshd.log", "-f", folder / "sshd_config"]
        sshd = subprocess.Popen(command, env={"TEST_INSTANCE": str(folder)})

        def listens():
            assert sshd.poll() is None, (folder / "sshd.log").read_text()
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                return True

        wait_until(listens, "sshd does not listen")
        return sshd


def _lines(options):
    return "".join(f"{key} {value}\n" for key, value in options.items())


@pytest.fixture
def new_machine(moorage):
    """A machine that has not been added."""
    yield (machine := Machine(moorage))
    machine.destroy()


@pytest.fixture(scope="module")
def shared_machine(shared_moorage):
    machine = Machine(shared_moorage)
    try:
        FakeAgent(shared_moorage)
        yield machine.add()
    finally:
        machine.destroy()


@pytest.fixture
def machine(shared_machine, tidy_moorage):
    """A host of the module's instance, connected and with no terminals at the start of a test."""
    yield shared_machine
    shared_machine.reconnect()
