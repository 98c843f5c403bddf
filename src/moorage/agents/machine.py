"""The former names of `state_machine`, which only tests/agents/test_recordings.py still uses."""

from moorage.agents.state_machine import AgentStateMachine, Alert
from moorage.agents.state_machine import StateChange as Change
from moorage.agents.state_machine import TrackedState as Memory

__all__ = ["Alert", "Change", "Machine", "Memory"]


class Machine(AgentStateMachine):
    reported = AgentStateMachine.on_status
    titled = AgentStateMachine.on_title
    printed = AgentStateMachine.on_output
    typed = AgentStateMachine.on_input
    signalled = AgentStateMachine.on_alert
    end = AgentStateMachine.on_exit
    due = AgentStateMachine.next_deadline
    take = AgentStateMachine.take_events
