"""Writes docs/settings.md from the settings' schema."""

import inspect
from pathlib import Path
from typing import Any

import msgspec
import tomlkit

from moorage.protocol.settings import Section, all_sections

PAGE = Path(__file__).parent.parent / "docs" / "settings.md"
INTRODUCTION = """# Settings

<!-- Written by scripts/generate_settings_page.py. -->

Change these in the app, in `config.toml`, or from the command line. They apply at once, and your
comments are kept. A key with a mistake keeps the value that it had, and all other keys apply. The
app and the commands tell you its line and the cause. If the file cannot be read at all, the last
good settings stay. While a mistake may hide `lifetime = "ephemeral"`, new terminals are ephemeral.
An empty or missing file counts only after 2 s, since editors save it that way.

```sh
moorage settings path
moorage settings set appearance.font_size 14
moorage settings reset appearance.font_size
```
"""


def allowed(schema: dict[str, Any]) -> str:
    kinds = [one for one in schema.get("anyOf", []) if one.get("type") != "null"]
    schema = kinds[0] if len(kinds) == 1 else schema
    if "enum" in schema:
        return f" One of {', '.join(f'`{value}`' for value in schema['enum'])}."
    if "minimum" in schema and "maximum" in schema:
        return f" From {schema['minimum']:,} to {schema['maximum']:,}."
    return ""


def table(section: type[Section]) -> str:
    schema = msgspec.json.schema(section)["$defs"][section.__name__]["properties"]
    lines = [
        f"## {section.name}{'.NAME' * section.keyed}",
        "",
        inspect.cleandoc(section.__doc__ or ""),
        "",
        "| Key | Default | Meaning |",
        "| --- | --- | --- |",
    ]
    for key, value in msgspec.structs.asdict(section()).items():
        default = "" if value in (None, "", (), {}) else f"`{tomlkit.item(value).as_string()}`"
        meaning = schema[key]["description"] + allowed(schema[key])
        lines.append(f"| `{key}` | {default} | {meaning.replace('|', '&#124;')} |")
    return "\n".join(lines) + "\n"


def page() -> str:
    sections = sorted(all_sections().values(), key=lambda section: section.name)
    return "\n".join([INTRODUCTION, *map(table, sections)])


if __name__ == "__main__":
    PAGE.write_text(page())
