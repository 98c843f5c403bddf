"""The two halves, their join, and that no server fuses them. The web app runs the same vectors."""

import json
import re
import sqlite3
import typing
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

import moorage as package
from moorage.host.terminal.observed_fields import ObservedFields
from moorage.protocol.calls import all_calls, reply_type
from moorage.protocol.collections import all_collections
from moorage.protocol.records import Authored, Observed, join

CASES = json.loads(Path(__file__).with_name("join_vectors.json").read_text())


@pytest.mark.parametrize("vector", CASES["vectors"], ids=lambda vector: vector["name"])
def test_join(vector):
    authored = msgspec.convert(CASES["authored"] | vector["authored"], Authored)
    observed = msgspec.convert(vector.get("observed", CASES["observed"]), Observed | None)
    joined = json.loads(msgspec.json.encode(join(authored, observed, saving=vector["saving"])))
    assert {name: joined[name] for name in vector["expect"]} == vector["expect"]


def test_no_call_or_collection_serves_a_fused_record():
    served = [reply_type(call) for call in all_calls().values()]
    served += [spec.record for spec in all_collections().values()]
    components = msgspec.json.schema_components(served)[1]
    assert "Observed" in components
    assert "Terminal" not in components


def test_servers_join_only_to_save():
    source = Path(package.__file__).parent
    fusing = re.compile(r"protocol\.records import (\([^)]*|.*)\b(join|Terminal)\b")
    servers = [path for name in ("hub", "host") for path in (source / name).rglob("*.py")]
    assert [path.name for path in servers if fusing.search(path.read_text())] == ["persistence.py"]


def test_what_is_saved_has_no_live_field(moorage):
    terminal = moorage.new("cat", name="saved")
    assert moorage.show(terminal).pid
    with closing(sqlite3.connect(moorage.home.data / "hub.sqlite")) as database:
        query = "SELECT json FROM records WHERE collection = 'terminals'"
        (saved,) = (json.loads(row[0]) for row in database.execute(query))
    assert (saved["name"], saved["cwd"], saved["pid"]) == ("saved", str(moorage.user_home), None)


def test_the_host_can_observe_every_field_with_its_declared_type():
    declared = typing.get_type_hints(Observed)
    del declared["id"]
    assert typing.get_type_hints(ObservedFields) == declared
