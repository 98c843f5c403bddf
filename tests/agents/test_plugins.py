"""The code in the shipped agents' folders, run as those agents run it."""

import json
import os
import subprocess

import pytest

from moorage.agents import arguments, profiles
from moorage.agents.shipped import SHIPPED

RUN_PLUGIN = """
const { Moorage } = await import(process.argv[1]);
const { event } = await Moorage();
await event({ event: { type: "session.status", properties: { sessionID: "ses_12345" } } });
"""


def plugin_in_profile():
    env = arguments.launch_environment(profiles.in_force({})["opencode"], {})
    return json.loads(env["OPENCODE_CONFIG_CONTENT"])["plugin"][0]


@pytest.mark.parametrize(
    "url",
    [
        pytest.param(plugin_in_profile(), id="the profile's path"),
        pytest.param(f"{SHIPPED.as_uri()}/opencode.js", id="the path of earlier releases"),
    ],
)
def test_the_opencode_plugin_reports_its_session(url, tmp_path):
    env = os.environ | {"MOORAGE_REPORTS": str(tmp_path)}
    subprocess.run(["node", "--input-type=module", "-e", RUN_PLUGIN, url], env=env, check=True)
    (report,) = tmp_path.iterdir()
    assert json.loads(report.read_text()) == {"session_id": "ses_12345"}
