"""A check for test repositories, and waiting for its results."""

from tests.support.instance import alive, wait_until

# The check fails if a text file says BUG, or if there are both a `cat` and a `dog`.
CHECK_FILES = {
    "check.sh": "echo checking\n"
    "if grep -H BUG *.txt; then exit 3; fi\n"
    "if [ -e cat ] && [ -e dog ]; then echo they fight >&2; exit 1; fi\n",
    "a.txt": "one\ntwo\nthree\n",
}


def checked(worktree, state, stale=False, location="local"):
    """The worktree's check, once it is in this state."""

    def holds(checks):
        check = checks.get(f"{location}:{worktree.path}")
        return check and (check.state, check.stale) == (state, stale) and check

    return worktree.instance.watch("checks", holds)


class HeldCheck:
    """Sets a check that goes on only once it is released."""

    def __init__(self, instance, **settings):
        self._folder = instance.user_home / "held"
        self._folder.mkdir()
        note = f'echo $$ > "{self._folder}/${{PWD##*/}}"'
        wait = f"until [ -e {self._folder}/released ]; do sleep 0.1; done"
        instance.set("worktrees", {"check": f"{note}; {wait}; sh check.sh", **settings})

    def running(self, worktree):
        """The pid of the worktree's check, once it runs."""
        note = self._folder / worktree.path.name

        def started():
            pid = note.exists() and int(note.read_text() or 0)
            return pid and alive(pid) and pid

        return wait_until(started)

    def release(self):
        (self._folder / "released").touch()
