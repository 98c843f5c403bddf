"""Platforms other than this one: what is refused, what is sent there, and macOS's differences."""

import asyncio
import subprocess
import threading
from pathlib import Path

import psutil
import pytest

from moorage.bridge.install import why_unsupported
from moorage.host import processes
from moorage.host.files.portable_watcher import PortableWatcher, outermost
from moorage.hub.remote import install_bundle
from moorage.rpc.tasks import Tasks
from tests.support.instance import PATIENCE

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("platform", "named"),
    [
        (("Linux", "x86_64", "2.27", ""), None),
        (("Linux", "aarch64", "2.41", ""), None),
        (("Darwin", "arm64", "", "13.0"), None),
        (("Darwin", "x86_64", "", "26"), None),
        (("Linux", "x86_64", "", ""), "glibc 2.27 or later, not another C library such as Alpine"),
        (("Linux", "x86_64", "2.9", ""), "glibc 2.27 or later, not glibc 2.9"),
        (("Darwin", "x86_64", "", "12.7.6"), "macOS 13 or later, not macOS 12.7.6"),
        (("Linux", "armv7l", "2.36", ""), "x86_64 or arm64 processor, not armv7l"),
        (("FreeBSD", "amd64", "", ""), "Linux or macOS, not FreeBSD"),
    ],
)
def test_an_unsupported_platform_is_told_the_floor(platform, named):
    problem = why_unsupported(*platform)
    assert problem is None if named is None else named in problem


def test_the_check_of_wheels_fails_for_a_lock_that_an_intel_mac_cannot_install(tmp_path):
    (lock := tmp_path / "lock.txt").write_text("cryptography==51.0.1\n")
    checked = subprocess.run([ROOT / "scripts/check-wheels", lock], capture_output=True, text=True)
    assert checked.returncode == 1
    assert "on x86_64-apple-darwin" in checked.stderr
    assert "on aarch64-apple-darwin" not in checked.stderr


def test_an_intel_mac_is_sent_only_what_a_host_runs(monkeypatch):
    monkeypatch.setattr(install_bundle, "_download", lambda requirements, _: requirements)
    mac = install_bundle.Platform((3, 12, 1), "cp312", "Darwin", "x86_64", "", "15.1")
    names = {line.partition("==")[0] for line in install_bundle.libraries(mac)[1]}
    assert {"pyghostty", "cffi", "watchfiles"} <= names
    assert not {"aiohttp", "cryptography", "mcp", "pydantic"} & names


def test_a_process_that_psutil_fails_to_read_is_taken_as_gone(monkeypatch):
    def fail(_):
        raise SystemError("returned NULL without setting an exception")

    monkeypatch.setattr(psutil.Process, "cmdline", fail)
    monkeypatch.setattr(psutil.Process, "environ", fail)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as child:
        assert child.pid in {p.pid for p in processes.process_tree(None, [psutil.Process()])}
        with pytest.raises(psutil.NoSuchProcess):
            processes.environment(psutil.Process(child.pid))


def test_the_outermost_folders_cover_the_rest():
    assert outermost(["/a/b", "/a-b", "/a", "/a/b/c", "/ab"]) == {"/a", "/a-b", "/ab"}


def test_the_portable_watcher_hears_of_150_folders_on_one_thread(tmp_path):
    async def watch_all():
        heard, watcher = asyncio.Queue(), PortableWatcher(Tasks())
        folders = [tmp_path / str(number) for number in range(150)]
        listeners = [lambda *change: heard.put_nowait(change) for _ in folders]
        for folder, listener in zip(folders, listeners, strict=True):
            folder.mkdir()
            await watcher.watch(listener, [str(folder)])
        assert [await heard.get() for _ in folders] == [("", "", True)] * len(folders)
        assert threading.active_count() - threads_before <= 3
        for folder in folders:
            (folder / "new").touch()
        unheard = {(str(folder), "new", False) for folder in folders}
        while unheard:
            unheard.discard(await heard.get())
        for listener in listeners:
            watcher.unwatch(listener)
        while any(thread.daemon and "_run" in thread.name for thread in threading.enumerate()):
            await asyncio.sleep(0.05)

    threads_before = threading.active_count()
    asyncio.run(asyncio.wait_for(watch_all(), PATIENCE))
