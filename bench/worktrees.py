"""What the live state of a project's worktrees costs while nothing changes in them."""

import time

from bench import peers
from bench.report import Row, Target
from moorage.protocol.projects import OpenProject
from tests.support.instance import sandbox
from tests.support.repo import Repo


def measure(quick: bool) -> list[Row]:
    count, files, seconds = (2, 10, 0.2) if quick else (40, 1000, 5)
    with sandbox() as moorage:
        moorage.start().sign_in_url()  # The web server is part of the cost.
        repo = Repo.create(moorage, {f"src/{n % 50}/{n}": f"{n}\n" for n in range(files)})
        for number in range(count):
            work = Repo(moorage, repo.path.with_suffix(f".{number}"))
            repo.git("worktree", "add", "--quiet", "-b", f"work-{number}", work.path)
            # All are dirty and behind, and they collide in pairs.
            work.write({f"src/{number // 2}/{number // 2}": f"work {number}\n"})
        repo.commit({"later": ""})
        moorage.call(OpenProject(str(repo.path)))
        moorage.watch(
            "worktree_states",
            lambda states: sum(bool(s.collides) for s in states.values()) == count,
        )
        time.sleep(4 * seconds)
        cpu = [peers.cpu_percent(moorage.daemons(), seconds) for _ in range(1 if quick else 3)]
    name = "CPU with 40 idle worktrees in an open project"
    return [Row(measure=name, unit="% of a core", ours=cpu, target=Target("value", 1))]
