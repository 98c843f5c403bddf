"""Builds the parts of the host in order, and gives each the others that it needs.

Listeners of one signal run in the order in which they are connected here.
"""

import asyncio
from typing import NamedTuple

from moorage.home import Home
from moorage.home.remote import is_remote
from moorage.host import held_environments, mirror, remote
from moorage.host.agents import answer_calls, end_hooks, explain_calls, live_work, prompt_calls
from moorage.host.agents.launching import AgentLauncher
from moorage.host.agents.queue_calls import PromptQueues
from moorage.host.agents.registry import AgentRegistry
from moorage.host.conversations import search_calls as conversation_search
from moorage.host.conversations import usage_calls
from moorage.host.conversations.calls import ConversationCalls
from moorage.host.conversations.finder import ConversationFinder
from moorage.host.conversations.summaries import ConversationSummaries
from moorage.host.fact_log import FactLog
from moorage.host.files import calls as file_calls
from moorage.host.files import uploads
from moorage.host.files.watcher import new_watcher
from moorage.host.keeper_link import KeeperLink
from moorage.host.ports.blocks import PortBlocks
from moorage.host.ports.listening import ListeningPorts
from moorage.host.preferences import Preferences
from moorage.host.repos import (
    command_calls,
    filter_trust,
    issue_calls,
    project_calls,
    reading_calls,
)
from moorage.host.repos import sensor as git_sensor
from moorage.host.repos.checks.calls import CheckCalls
from moorage.host.repos.first_steps import calls as first_steps_calls
from moorage.host.repos.keep.calls import KeepCalls
from moorage.host.repos.pull_requests import links as pull_request_links
from moorage.host.repos.pull_requests.calls import PullRequestCalls
from moorage.host.repos.pull_requests.polling import PullRequestPollers
from moorage.host.repos.services import RepoServices
from moorage.host.repos.trees import calls as tree_calls
from moorage.host.repos.trees.applying import roll_back_unfinished
from moorage.host.repos.trees.store import TreeStores
from moorage.host.repos.worktrees import archiving
from moorage.host.repos.worktrees.calls import WorktreeCalls
from moorage.host.repos.worktrees.watch import WorktreeWatcher
from moorage.host.resources.calls import ResourceCalls
from moorage.host.search import calls as search_calls
from moorage.host.sensors import activity, commands, escape_sequences, ports, process
from moorage.host.server import HostServer
from moorage.host.shell import execution, wrappers_folder
from moorage.host.shell.integration import shell_integration_step
from moorage.host.shell.prompts import PromptTracker
from moorage.host.shell.startup import ShellStartup
from moorage.host.terminal import configuration, input_calls, reading
from moorage.host.terminal.compaction import Compactor
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.lifecycle import Lifecycle, LifecycleHooks
from moorage.host.terminal.recovery import Recovery
from moorage.host.terminal.registry import TerminalRegistry
from moorage.host.terminal.services import TerminalServices
from moorage.host.terminal.storage.blob_stores import MemoryBlobStore
from moorage.host.terminal.storage.locations import StorageLocations
from moorage.host.terminal.view_counts import ViewCounts
from moorage.host.turns import calls as turn_calls
from moorage.host.turns.changes import TurnChanges
from moorage.host.turns.recorder import TurnRecorder
from moorage.host.turns.replies import TurnReplies
from moorage.host.turns.submissions import Submissions
from moorage.host.user_environment import user_environment
from moorage.host.views import calls as view_calls
from moorage.rpc.daemon import Warnings
from moorage.rpc.tasks import Tasks


class RunningHost(NamedTuple):
    """The parts that `__main__` needs, to serve calls and to stop."""

    server: HostServer
    recovery: Recovery


async def start_host(home: Home, keeper: KeeperLink) -> RunningHost:
    server = HostServer()
    router = server.router
    tasks = Tasks()
    warnings = Warnings()
    preferences = Preferences(home.data / "host.json")
    facts = FactLog(MemoryBlobStore(keeper, "host"))
    events = TerminalEvents()
    terminals = TerminalRegistry()
    services = TerminalServices(events, facts, warnings)
    storage = StorageLocations(home.data, keeper)
    view_counts = ViewCounts()
    watcher = new_watcher(tasks)
    user_environment.start(preferences, MemoryBlobStore(keeper, "environment"), warnings, tasks)
    user_environment.register(router)
    held_environments.register(router, MemoryBlobStore(keeper, "batches"))

    agents = AgentRegistry(home, terminals, events, preferences, tasks)
    port_blocks = PortBlocks(home.data / "ports.1.json", preferences, warnings)
    port_blocks.register(router)
    agent_launcher = AgentLauncher(home, agents, events, port_blocks)

    submissions = Submissions(agents, events)

    # Each launch step sees the plan as the steps before it left it.
    launch_steps = [
        submissions.note_launch,
        # Before the input is redirected, which hides the agent's command behind `sh -c`.
        agent_launcher.prepare,
        command_calls.redirect_input,
        # After a wake has chosen the agent's folder.
        port_blocks.launch_step,
        # Last, since it looks at the program that will really be started.
        shell_integration_step(home, preferences),
    ]
    if is_remote(home):
        # First, so that the other steps see the final PATH.
        launch_steps = [remote.path_step(home), *launch_steps]
        remote.register(router, home, preferences)
    hooks = LifecycleHooks(
        launch_steps=launch_steps,
        before_end=[end_hooks.interrupt_step(agents, keeper)],
        is_shared=[end_hooks.shared_server_test(agents)],
    )
    lifecycle = Lifecycle(home, keeper, terminals, services, storage, preferences, tasks, hooks)
    lifecycle.register(router)

    # Terminals.
    configuration.register(router, terminals, services, preferences, tasks)
    input_calls.register(router, terminals)
    reading.register(router, terminals, events)
    compactor = Compactor(terminals, services, view_counts, preferences, tasks)
    compactor.register(router)
    mirror.register(router, terminals, events, facts, warnings, server.answering)
    view_calls.register(router, terminals, events, view_counts, preferences, tasks)
    search_calls.register(router, terminals, services.checkpointer, preferences)
    prompts = PromptTracker(events)
    execution.register(router, terminals, events, prompts)
    ShellStartup(events, prompts, wrappers_folder(home), tasks)

    # Sensors, which fill in each terminal's observed half.
    process.start(events, tasks)
    commands.start(events)
    activity.start(events, preferences)
    escape_sequences.start(events)
    ports.register(router, terminals)
    ListeningPorts(terminals, events, preferences, tasks)
    ResourceCalls(terminals, events, preferences, tasks).register(router)

    # Files.
    file_calls.register(router, terminals, watcher, preferences)
    uploads_folder = home.data / "uploads"
    uploads.register(router, uploads_folder, terminals, events, preferences, tasks)

    # Agents.
    prompt_calls.register(router, terminals, agents, preferences, tasks)
    queues = PromptQueues(agents, events)
    queues.register(router)
    answer_calls.register(router, terminals, agents)
    live_work.register(router, terminals, agents, lifecycle, tasks)
    explain_calls.register(router, terminals, agents)

    # Conversations.
    finder = ConversationFinder(agents, events)
    ledger = home.data / "usage.1.sqlite"
    conversations = ConversationSummaries(ledger, agents, finder, events, preferences, tasks)
    replies = TurnReplies(agents, finder, conversations, preferences, tasks)
    ConversationCalls(terminals, finder, preferences).register(router)
    conversation_search.register(router, terminals, finder, preferences)
    usage_calls.register(router, terminals, conversations)

    # Repositories.
    trees = TreeStores(home.data / "trees.2", home.data / "trees.1", preferences, tasks)
    await asyncio.to_thread(roll_back_unfinished, trees.folder)
    tasks.start(trees.clean_up())
    repo_services = RepoServices(trees)
    filter_trust.register(router, home.data / "trusted-filters.1")
    CheckCalls(trees, port_blocks, preferences, tasks).register(router)
    worktrees = WorktreeWatcher(watcher, preferences, tasks)
    turn_changes = TurnChanges(trees, worktrees, preferences)
    turns = TurnRecorder(terminals, agents, submissions, turn_changes, replies, preferences, tasks)
    replies.register(router, turns.log_of)
    turns.listen(events, facts)
    turn_calls.register(router, terminals, turns, turn_changes, repo_services, tasks)
    pull_requests = PullRequestPollers(preferences, tasks)
    git_sensor.start(events, worktrees, pull_requests, preferences, tasks)
    pull_request_links.watch_output(events, pull_requests)
    reading_calls.register(router, repo_services)
    project_calls.register(router)
    issue_calls.register(router)
    command_calls.register(router, repo_services, preferences)
    archiving.register(router, repo_services)
    first_steps_calls.register(router, preferences)
    WorktreeCalls(repo_services, worktrees, pull_requests, home.data).register(router)
    PullRequestCalls(repo_services, pull_requests).register(router)
    tree_calls.register(router, repo_services, worktrees, preferences, turns.starts_of)
    KeepCalls(repo_services, worktrees, pull_requests, preferences, tasks).register(router)

    # Last, so that every listener hears of the terminals that earlier hosts left.
    recovery = Recovery(keeper, terminals, services, storage, lifecycle, tasks)
    await recovery.recover()
    queues.recover()
    if facts.cold_start:
        turns.report_cut_turns()
    tasks.start(compactor.replay_logs())
    tasks.start(uploads.prune_daily(uploads_folder, preferences))
    return RunningHost(server, recovery)
