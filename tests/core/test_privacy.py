"""A field or a settings section is private unless its declaration says otherwise."""

from typing import ClassVar

import msgspec
from msgspec.structs import replace

from moorage.hub.remote import trust
from moorage.protocol.attention import Notice
from moorage.protocol.facts import Fact, FactFields
from moorage.protocol.privacy import redacted
from moorage.protocol.remote import HostSettings
from moorage.protocol.runs import Invocation
from moorage.protocol.settings import Section, Settings, all_sections


def test_a_new_fact_field_is_not_stored_for_an_ephemeral_terminal():
    class LaterFact(Fact, frozen=True, kw_only=True):
        clipboard: str | None = None

    stored = {"seq": 1, "terminal": "t", "kind": "agent", "at": 2.0}
    stored |= {"mark": "done", "agent": "codex", "state": "idle", "percent": 3, "exit_code": 4}
    output = dict.fromkeys(("title", "text", "path", "url", "reason", "clipboard"), "secret")
    assert redacted(LaterFact(**stored, **output)) == LaterFact(**stored)


def test_a_fact_can_be_raised_with_each_of_its_optional_fields():
    optional = {field.name for field in msgspec.structs.fields(Fact) if not field.required}
    assert FactFields.__optional_keys__ == optional


def test_a_new_settings_section_is_not_sent_to_remote_hosts(monkeypatch):
    # Both are cached from here on, so the class below is not found by any other test.
    values, sections = Settings({}).as_dict(), all_sections()

    class LaterSettings(Section, frozen=True):
        name: ClassVar[str] = "later"

    monkeypatch.setitem(sections, "later", LaterSettings)
    sent = trust.settings_for(HostSettings(), values | {"later": {"token": "secret"}})
    assert sent.keys().isdisjoint({"later", "attention", "commands", "hosts", "web"})
    assert sent["sensors"] == values["sensors"]


def test_a_notice_and_a_run_lose_only_their_text():
    notice = Notice(id="1", terminal="t", kind="question", at=2.0, read=True)
    assert redacted(replace(notice, title="secret", text="secret")) == notice
    run = Invocation(id="r", command="c", prompt="", location="local", cwd="/", started_at=2.0)
    run = replace(run, outcome="done", terminal="t", changed_files=("a",), kept="committed")
    assert redacted(replace(run, prompt="secret"), prompt="") == run
