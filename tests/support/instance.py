"""A Moorage of a test's own: its processes, its home, and short ways to drive it."""

import contextlib
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec
import psutil

from moorage.client import Connection, MoorageError, processes
from moorage.home import Home
from moorage.keeper.control import until
from moorage.protocol import terminals as calls
from moorage.protocol.collections import Watch, all_collections
from moorage.protocol.facts import Events
from moorage.protocol.records import join
from moorage.protocol.settings import SetSetting
from moorage.protocol.system import OpenWeb
from moorage.protocol.views import Costs

# Only a failing test ever waits this long.
PATIENCE = float(os.environ.get("TEST_PATIENCE", 60))
SCRIPTS = Path(sys.executable).parent
RECORDER = Path(__file__).with_name("recorder.py")
WEB_SERVER = """
import http.server
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
print(server.server_port, "is open", flush=True)
server.serve_forever()
"""
BASHRC = "PS1='$ '\nunset HISTFILE\n"


def wait_until(holds, what="it never held"):
    """For what sends no event. Returns the first true value."""
    return until(lambda: holds() or None, what, PATIENCE)


def alive(pid):
    """An orphan that has ended may stay a zombie until init gets to it."""
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Instance:
    """`user_home` is its HOME, and `bin` comes first on its PATH. Change `env` before `start`."""

    def __init__(self, folder, state="moorage"):
        self.folder = Path(folder).resolve()
        self.user_home = self.folder / "home"
        self.bin = self.folder / "bin"
        self.scripts = SCRIPTS  # Where its `moorage` command is.
        self.home = Home.at(self.folder / state)
        for made in (self.user_home, self.bin):
            made.mkdir(parents=True)
        (self.user_home / ".bash_profile").write_text(f"PATH={self.path}\n{BASHRC}")
        (self.user_home / ".bashrc").write_text(BASHRC)
        (self.user_home / ".gitconfig").write_text(
            "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
        )
        self.env = {
            "HOME": str(self.user_home),
            "MOORAGE_HOME": str(self.home.state),
            "PATH": self.path,
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "BROWSER": "true",
            "TEST_INSTANCE": str(self.folder),  # By this, `destroy` knows what is left.
            "MOORAGE_PASS_ENV": "TEST_INSTANCE PATH BROWSER",
        }
        self._usual_variables = {*self.env, "SSH_AUTH_SOCK"}

    @property
    def path(self):
        return os.pathsep.join([str(self.bin), str(SCRIPTS), os.environ["PATH"]])

    def lend_environment(self, monkeypatch):
        """For a `Client` in the test's process, whose environment its terminals inherit."""
        for name, value in self.env.items():
            if name != "TEST_INSTANCE":
                monkeypatch.setenv(name, value)

    # The command line.

    def popen(self, *arguments, env=None, cwd=None, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [self.scripts / "moorage", *map(str, arguments)]
        env = self.env | (env or {})
        return subprocess.Popen(command, env=env, cwd=cwd or self.user_home, **pipes | options)

    def run(self, *arguments, input=b"", status=0, **options):
        """Run `moorage`, and check its exit status unless `status` is None."""
        with self.popen(*arguments, **options) as process:
            try:
                out, err = process.communicate(input, timeout=2 * PATIENCE)
            finally:
                process.kill()
        done = subprocess.CompletedProcess(
            arguments, process.returncode, out.decode(), err.decode()
        )
        assert status in (None, done.returncode), done
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def refusal(self, *arguments, **options):
        """The one line with which a command fails."""
        (line,) = self.run(*arguments, status=1, **options).stderr.splitlines()
        return line

    # The processes.

    def start(self):
        """What a test has added to `env` is exported in the user's start-up files too."""
        added = sorted(self.env.keys() - self._usual_variables)
        exports = "".join(f"export {name}={shlex.quote(str(self.env[name]))}\n" for name in added)
        for name in (".bash_profile", ".zshenv") if exports else ():
            with (self.user_home / name).open("a") as file:
                file.write(exports)
        self.run("ls")
        return self

    def start_with(self, code):
        """Start it so that each of its Python processes first runs `code`."""
        (self.bin / "sitecustomize.py").write_text(code)
        self.env["PYTHONPATH"] = str(self.bin)
        return self.start()

    def pids(self):
        return processes.pids(self.home)

    def daemons(self):
        return [psutil.Process(pid) for pid in self.pids().values()]

    def kill(self, role, number=signal.SIGKILL, hub=True):
        """Signal one of the three, and wait until another serves in its place.

        Another machine has no `hub`.
        """
        old = self.pids()[role]
        os.kill(old, number)
        wait_until(lambda: self.pids()[role] not in (None, old), f"no new {role}")
        if not hub:
            return
        processes.settled_pids(self.home, PATIENCE)
        if role == "host":
            self.watch("hosts", lambda hosts: hosts["local"].pid not in (None, old))
        self.connect().close()

    def freeze(self, role):
        process = psutil.Process(self.pids()[role])
        process.suspend()
        return process

    def restart(self):
        self.run("restart")

    def processes(self):
        """Everything that runs because of this instance."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get("TEST_INSTANCE") == str(self.folder):
                    found.append(process)
        return found

    def terminal_processes(self):
        """The terminal and the command line of everything that runs in one."""
        found = []
        for process in self.processes():
            with contextlib.suppress(psutil.NoSuchProcess):
                if terminal := process.environ().get("MOORAGE_TERMINAL"):
                    found.append((terminal, process.cmdline()))
        return found

    def power_cut(self):
        """End every process at once. All are stopped first, or they would replace each other."""
        stopped = set()
        while running := set(self.processes()) - stopped:
            _signal_all(running, signal.SIGSTOP)
            stopped |= running
        _signal_all(stopped, signal.SIGKILL)
        wait_until(lambda: not (self.processes() or any(self.pids().values())), "some survived")

    def logged_errors(self):
        logs = (path.read_text(errors="replace") for path in self.home.logs.glob("*.log"))
        return "".join(log for log in logs if "Traceback" in log)

    def destroy(self):
        """Leave no process behind, and fail if one of the three logged an exception."""
        errors = self.logged_errors()
        self.power_cut()
        if (socket := self.home.socket("keeper")).parent.is_symlink():
            socket.parent.unlink()
        assert not errors, errors

    # Calls.

    def connect(self):
        def attempt():
            with contextlib.suppress(MoorageError):
                return Connection.open(self.home, start=False)

        return until(attempt, "the hub does not answer", PATIENCE)

    def call(self, call, timeout=PATIENCE, **options):
        with self.connect() as hub:
            return hub.call(call, timeout=timeout, **options)

    def set(self, key, value):
        self.call(SetSetting(tuple(key.split(".")), value))

    def sign_in_url(self):
        return self.call(OpenWeb(0)).url

    def new(self, *argv, **fields):
        if "cwd" in fields:
            fields["cwd"] = str(fields["cwd"])
        return self.call(calls.NewTerminal(argv=tuple(map(str, argv)), **fields)).authored.id

    def shell(self, **fields):
        """A login shell, at its prompt."""
        terminal = self.new(**fields)
        self.wait_text(terminal, r"^\$ ?$")
        return terminal

    def starting_shell(self, program, env=None, **fields):
        """Bash, zsh or fish, not yet at its first prompt."""
        (self.user_home / ".zshrc").touch()
        # Or fish would start a job that reads every manual page.
        completions = self.user_home / ".local/share/fish/generated_completions"
        completions.mkdir(parents=True, exist_ok=True)
        return self.new(env={"SHELL": shutil.which(program), **(env or {})}, **fields)

    def shell_of(self, program, **fields):
        """Bash, zsh or fish, once it has marked its first prompt."""
        terminal = self.starting_shell(program, **fields)
        self.wait_fact(terminal, "prompt", mark="prompt")
        return terminal

    def python(self, code, *arguments, **fields):
        return self.new(sys.executable, "-S", "-c", code, *arguments, **fields)

    def recorder(self, prints="", **fields):
        """A raw-mode program that prints `prints`, and then keeps all the input that it gets."""
        return Recorder(self, prints, **fields)

    def web_server(self, **fields):
        """A terminal that serves its folder, and the port."""
        terminal = self.python(WEB_SERVER, **fields)
        return terminal, int(self.wait_text(terminal, r"\d+(?= is open)"))

    def send(self, terminal, text="", *keys, paste=False):
        data = text.encode() if isinstance(text, str) else text
        self.call(calls.Send(terminal, data=True, paste=paste, keys=keys), send=[data])

    def read_bytes(self, terminal, **fields):
        content = bytearray()
        self.call(calls.Read(terminal, **fields), receive=content.extend)
        return bytes(content)

    def read(self, terminal, **fields):
        return self.read_bytes(terminal, **fields).decode().removesuffix("\n")

    def wait_text(self, terminal, pattern):
        try:
            return self.call(calls.WaitText(terminal, pattern))
        except MoorageError as error:
            screen = self.read(terminal)
            raise AssertionError(f"no {pattern!r} ({error}); the screen is:\n{screen}") from None

    def wait_exit(self, terminal):
        return self.call(calls.WaitExit(terminal))

    def wait_paged_out(self, terminal):
        wait_until(lambda: self.call(Costs())[terminal].memory_bytes == 0, "it stays in memory")

    def show(self, terminal):
        halves = self.call(calls.ShowTerminal(terminal))
        return join(halves.authored, halves.observed)

    def close(self, terminal, purge=True):
        self.call(calls.CloseTerminal(terminal, purge))

    def sleep(self, terminal):
        self.call(calls.SleepTerminal(terminal))

    def wake(self, terminal, start="auto"):
        self.call(calls.WakeTerminal(terminal, start))

    def watch(self, names, holds):
        """Wait until `holds` is true of the named collections, each a dict, and return that."""
        names = [names] if isinstance(names, str) else list(names)
        seen = {}
        with self.connect() as hub:
            try:
                for change in hub.stream(Watch(names), timeout=PATIENCE):
                    records = seen.setdefault(change.collection, {})
                    record = all_collections()[change.collection].record
                    records |= {
                        k: msgspec.json.decode(v, type=record) for k, v in change.put.items()
                    }
                    for key in change.drop:
                        records.pop(key, None)
                    if len(seen) == len(names) and (found := holds(*map(seen.get, names))):
                        return found
            except MoorageError as error:
                raise AssertionError(f"it never held ({error}); the last state: {seen}") from None
        raise AssertionError("the watch ended")

    def until(self, terminal, holds):
        """Wait until `holds` is true of the joined terminal, and return that terminal."""

        def check(authored, observed):
            joined = terminal in authored and join(authored[terminal], observed.get(terminal))
            return joined and holds(joined) and joined

        return self.watch(("authored", "observed"), check)

    def facts(self, terminal=None, kind=None):
        with self.connect() as hub:
            facts = list(hub.stream(Events(), timeout=PATIENCE))
        return [f for f in facts if terminal in (None, f.terminal) and kind in (None, f.kind)]

    def wait_fact(self, terminal, kind, since=0, **fields):
        with self.connect() as hub:
            for fact in hub.stream(Events(since, follow=True), timeout=PATIENCE):
                wanted = {"terminal": terminal, "kind": kind, **fields}
                if all(getattr(fact, name) == value for name, value in wanted.items()):
                    return fact
        raise AssertionError("the events ended")


@contextlib.contextmanager
def sandbox():
    """An instance that is not started yet. Whatever runs with its `env` is ended with it."""
    # Not under pytest's own folder, whose long paths would wrap on a terminal's screen.
    with tempfile.TemporaryDirectory(prefix="mt-", ignore_cleanup_errors=True) as folder:
        instance = Instance(folder)
        try:
            yield instance
        finally:
            instance.destroy()


class Recorder:
    """Tests assert on `received`, and make the program print with `print`."""

    def __init__(self, instance, prints, **fields):
        self._folder = instance.folder / f"recorder-{os.urandom(4).hex()}"
        self._folder.mkdir()
        os.mkfifo(self._folder / "output")
        self.id = instance.new(sys.executable, "-S", RECORDER, self._folder, **fields)
        self.print(prints)  # Opening the pipe waits until the program is in raw mode.

    def print(self, output):
        (self._folder / "output").write_bytes(
            output.encode() if isinstance(output, str) else output
        )

    def received(self, ending=b""):
        """All input so far, once it ends with these bytes or has that many."""

        def arrived():
            data = (self._folder / "input").read_bytes()
            enough = len(data) >= ending if isinstance(ending, int) else data.endswith(ending)
            return data if enough else None

        try:
            return until(arrived, "", PATIENCE)
        except Exception:
            raise AssertionError(f"no {ending!r} in {self.received()[-500:]!r}") from None

    def resizes(self):
        """The size at each SIGWINCH, as `COLSxROWS`."""
        return (self._folder / "resizes").read_text().split()


def _signal_all(found, number):
    for process in found:
        with contextlib.suppress(psutil.Error):
            process.send_signal(number)
