"""The agents that Moorage supports out of the box, one folder each.

A folder holds the agent's `profile.toml` and any code that only that agent needs. The folders are
found by that file, so nothing lists them.
"""

from pathlib import Path

# In a profile's `launch_env`, `{shipped}` stands for this folder as a `file:` URL,
# `{shipped_path}` for its path, and `{python}` for the Python that runs Moorage.
SHIPPED = Path(__file__).parent
