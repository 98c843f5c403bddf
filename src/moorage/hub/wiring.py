"""Builds the hub's parts in order, passes each one what it needs, and starts serving clients.

A part subscribes to signals in its constructor, and adds its calls in `register`. A part with no
state is a module with a `register` function.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from moorage.home import Home
from moorage.hub import heartbeat, system
from moorage.hub.agents import conversation_search, usage
from moorage.hub.agents.eco import Eco
from moorage.hub.agents.inbox import NoticeInbox
from moorage.hub.agents.limit_notices import LimitNotices
from moorage.hub.agents.limit_resets import LimitResets
from moorage.hub.agents.memory_guard import MemoryGuard
from moorage.hub.agents.notice_command import NoticeCommand
from moorage.hub.agents.profiles import publish_profiles
from moorage.hub.agents.prompts import AgentPrompts
from moorage.hub.archive import clean_up
from moorage.hub.archive.planning import ArchivePlanner
from moorage.hub.archive.requests import ArchiveRequests
from moorage.hub.archive.store import ArchiveStore
from moorage.hub.checks import calls as check_calls
from moorage.hub.checks.failures import CheckFailures
from moorage.hub.checks.records import CheckRecords
from moorage.hub.checks.runner import CheckRunner
from moorage.hub.checks.triggers import CheckTriggers
from moorage.hub.dispatch import Dispatcher
from moorage.hub.hosts.links import HostLink, HostLinks, LinkPolicy
from moorage.hub.hosts.port_forwards import PortForwards
from moorage.hub.landing.queue import LandingQueue
from moorage.hub.push.subscriptions import PushSubscriptions
from moorage.hub.remote.manager import RemoteHosts
from moorage.hub.remote.ssh_questions import SshQuestions
from moorage.hub.repos import editors, worktree_updates
from moorage.hub.repos.commands import CommandCatalog
from moorage.hub.repos.comments import ReviewComments
from moorage.hub.repos.dev_servers import DevServers
from moorage.hub.repos.keep import KeepRequests
from moorage.hub.repos.kept_labels import KeptLabels
from moorage.hub.repos.projects import OpenProjects
from moorage.hub.repos.pull_requests import PullRequests
from moorage.hub.repos.reading import ReadingRecords
from moorage.hub.repos.run_records import RunRecords
from moorage.hub.repos.run_requests import RunRequests
from moorage.hub.repos.runner import Runner
from moorage.hub.repos.worktree_states import WorktreeStates
from moorage.hub.repos.worktrees import WorktreeManager
from moorage.hub.settings.live import LiveSettings
from moorage.hub.storage.collections import Collections
from moorage.hub.storage.database import Database
from moorage.hub.task_queue import choices
from moorage.hub.task_queue.controls import TaskControls
from moorage.hub.task_queue.predecessors import Predecessors
from moorage.hub.task_queue.requests import TaskRequests
from moorage.hub.task_queue.scheduler import Scheduler
from moorage.hub.task_queue.starter import TaskStarter
from moorage.hub.terminals import calls as terminal_calls
from moorage.hub.terminals import search
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.hub.terminals.facts import FactHistory
from moorage.hub.terminals.presence import Presences
from moorage.hub.terminals.resources import ResourceSamples
from moorage.hub.themes.library import ThemeLibrary
from moorage.hub.themes.palettes import PaletteSync
from moorage.hub.web import layout
from moorage.hub.web.access import WebAccess
from moorage.protocol import LOCAL
from moorage.protocol.errors import MoorageError
from moorage.rpc.callee import Serve
from moorage.rpc.daemon import Warnings
from moorage.rpc.router import Router
from moorage.rpc.sockets import dial_unix, serve_unix
from moorage.rpc.tasks import Tasks

# The keeper replaces a dead local host at once, so calls wait for the new one.
LOCAL_POLICY = LinkPolicy(call_wait=20, grace=3, min_retry=0.02, max_retry=0.25)
# How long background tasks get to clean up when the hub stops.
SHUTDOWN_SECONDS = 3


@contextlib.asynccontextmanager
async def running_hub(home: Home) -> AsyncIterator[None]:
    """Run the hub while the context lasts.

    Nothing here awaits before the `yield`. So no task runs, and no host reports, until every part
    has subscribed to its signals.
    """
    tasks, warnings, router = Tasks(), Warnings(), Router()
    database = Database(home.data / "hub.sqlite", warnings)
    collections = Collections(database)
    settings = LiveSettings(home.config, collections)
    hosts = HostLinks(collections, settings, tasks)

    # Terminals
    terminals = TerminalCatalog(database, collections, settings, hosts, tasks)
    facts = FactHistory(database, collections, hosts, terminals)
    presences = Presences()
    themes = ThemeLibrary(collections)
    palettes = PaletteSync(collections, settings, hosts, terminals, themes, warnings, tasks)

    # Agents
    publish_profiles(collections, settings)
    notice_command = NoticeCommand(home, warnings, settings, terminals)
    inbox = NoticeInbox(collections, settings, terminals, facts, presences, notice_command, tasks)
    eco = Eco(settings, terminals, presences, tasks)
    prompts = AgentPrompts(terminals, facts, eco)
    LimitNotices(collections, terminals, inbox)
    LimitResets(collections, settings, terminals, tasks)

    # Repositories
    projects = OpenProjects(collections, settings, hosts, terminals, tasks)
    commands = CommandCatalog(collections, settings, hosts, tasks)
    runs = RunRecords(collections, settings, hosts, terminals, tasks)
    worktrees = WorktreeManager(
        collections, settings, hosts, terminals, projects, commands, runs, tasks
    )
    pull_requests = PullRequests(collections, hosts, terminals, inbox, prompts, worktrees, tasks)
    worktree_states = WorktreeStates(collections, hosts, projects, runs, pull_requests, tasks)
    kept_labels = KeptLabels(hosts, runs, worktree_states, tasks)
    keep = KeepRequests(hosts, terminals, runs, worktrees, kept_labels, tasks)
    runner = Runner(settings, hosts, terminals, facts, prompts, runs, tasks)
    run_requests = RunRequests(settings, commands, worktrees, runs, runner, tasks)
    DevServers(collections, settings, terminals, commands, tasks).register(router)
    comments = ReviewComments(collections, terminals, prompts, tasks)

    # Checks, and landing several worktrees
    checks = CheckRecords(collections, projects, worktree_states)
    checker = CheckRunner(settings, hosts, commands, worktrees, checks, tasks)
    CheckTriggers(settings, hosts, terminals, facts, runs, commands, checks, checker, tasks)
    failures = CheckFailures(settings, terminals, inbox, prompts, checks, checker, tasks)
    check_calls.register(router, hosts=hosts, records=checks, runner=checker, failures=failures)
    LandingQueue(collections, hosts, keep, checker, tasks).register(router)

    # The memory guard and the task queue
    samples = ResourceSamples(settings, hosts, terminals, tasks)
    guard = MemoryGuard(
        collections, settings, hosts, terminals, presences, samples, inbox, runs.is_at_work, tasks
    )
    predecessors = Predecessors(pull_requests, projects, worktree_states, runs)
    starter = TaskStarter(hosts, commands, worktrees, runs, runner, tasks)
    scheduler = Scheduler(
        settings, hosts, terminals, projects, runs, samples, guard, predecessors, starter, tasks
    )
    task_requests = TaskRequests(
        settings, commands, worktrees, runs, run_requests, predecessors, scheduler, tasks
    )

    # The archive
    archive = ArchiveStore(home.data / "archive", collections, settings, terminals.closed, tasks)
    planner = ArchivePlanner(hosts, terminals, runs, worktrees, pull_requests.records)
    archiver = ArchiveRequests(hosts, terminals, commands, runs, worktrees, planner, archive, tasks)

    # Remote hosts and the web server bring in clients of their own, so they need `serve`.
    serve = Dispatcher(router, collections, settings, hosts, terminals, eco.before_relay).serve
    questions = SshQuestions(home, collections)
    remote_hosts = RemoteHosts(
        warnings, collections, settings, hosts, terminals, questions, serve, tasks
    )
    web = WebAccess(warnings, database, collections, settings, serve, tasks)
    push = PushSubscriptions(collections, web.devices, terminals, presences, inbox, tasks)

    for part in (
        collections,
        settings,
        facts,
        themes,
        palettes,
        inbox,
        prompts,
        projects,
        commands,
        runs,
        worktree_states,
        worktrees,
        pull_requests,
        keep,
        run_requests,
        samples,
        task_requests,
        TaskControls(hosts, commands, runs, run_requests, runner, starter, scheduler),
        archive,
        archiver,
        comments,
        ReadingRecords(collections, hosts, tasks),
        questions,
        remote_hosts,
        PortForwards(hosts),
        web,
        push,
    ):
        part.register(router)
    terminal_calls.register(router, terminals=terminals)
    search.register(router, settings=settings, hosts=hosts, terminals=terminals)
    editors.register(router, settings=settings)
    choices.register(router, collections=collections)
    conversation_search.register(router, settings=settings, hosts=hosts, terminals=terminals)
    usage.register(router, hosts=hosts, terminals=terminals)
    clean_up.register(router, hosts=hosts, archiver=archiver, tasks=tasks)
    layout.register(router, collections=collections)
    worktree_updates.register(
        router,
        hosts=hosts,
        terminals=terminals,
        prompts=prompts,
        worktrees=worktrees,
        states=worktree_states,
    )
    system.register(
        router,
        home=home,
        warnings=warnings,
        settings=settings,
        hosts=hosts,
        terminals=terminals,
        tasks=tasks,
        web_url=lambda: web.url,
    )
    system.publish_warnings(collections, warnings)

    tasks.start(heartbeat.beat_forever(home, warnings))
    tasks.start(settings.poll_forever())
    tasks.start(scheduler.run_forever())
    remote_hosts.apply_settings()
    web.preload_server()
    local = hosts.add(LOCAL, lambda: dial_unix(home.socket("host"), "the host"), LOCAL_POLICY)
    tasks.start(_accept_clients(home, local, serve, web))
    yield
    await tasks.cancel(within=SHUTDOWN_SECONDS)
    database.close()


async def _accept_clients(home: Home, local: HostLink, serve: Serve, web: WebAccess) -> None:
    # Until the local host has reported, every terminal would look as if nothing ran in it.
    with contextlib.suppress(MoorageError):
        await local.ready()
    # The server must stay referenced, or the garbage collector would close it.
    with contextlib.closing(await serve_unix(home.socket("hub"), serve)):
        web.apply_settings()
        await asyncio.Future()  # Until this task is cancelled.
