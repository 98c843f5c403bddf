"""Writes the web app's protocol types from the Python ones. The output is never committed."""

import json
import sys
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect as kinds

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "src"))

from moorage import __version__  # noqa: E402
from moorage.protocol import PROTOCOL_VERSION, calls, frames, records, settings  # noqa: E402
from moorage.protocol.collections import all_collections  # noqa: E402
from moorage.protocol.errors import Failure  # noqa: E402

SCALARS: dict[type, str] = {
    kinds.NoneType: "null",
    kinds.BoolType: "boolean",
    kinds.IntType: "number",
    kinds.FloatType: "number",
    kinds.StrType: "string",
    kinds.BytesType: "string",
    kinds.AnyType: "unknown",
    kinds.RawType: "unknown",
}


class Writer:
    """Names each type in TypeScript, and collects a declaration for each struct on the way."""

    def __init__(self) -> None:
        self.declarations: dict[str, str] = {}
        self._classes: dict[str, type] = {}

    def name(self, python_type: Any) -> str:
        return self._name(kinds.type_info(python_type))

    def _name(self, info: kinds.Type) -> str:
        match info:
            case kinds.Metadata():
                return self._name(info.type)
            case kinds.LiteralType():
                return " | ".join(json.dumps(value) for value in info.values)
            case kinds.UnionType():
                return " | ".join(dict.fromkeys(self._name(member) for member in info.types))
            case kinds.CollectionType():
                return f"({self._name(info.item_type)})[]"
            case kinds.TupleType():
                return f"[{', '.join(self._name(item) for item in info.item_types)}]"
            case kinds.DictType():
                return f"Record<string, {self._name(info.value_type)}>"
            case kinds.StructType():
                return self._declare(info)
        return SCALARS[type(info)]

    def _declare(self, info: kinds.StructType) -> str:
        name = info.cls.__name__
        if name in self._classes:
            if self._classes[name] is not info.cls:
                raise TypeError(f"two protocol structs are named {name}")
            return name
        self._classes[name] = info.cls
        if info.array_like:
            items = ", ".join(f"{f.encode_name}: {self._name(f.type)}" for f in info.fields)
            self.declarations[name] = f"export type {name} = [{items}];"
            return name
        lines = []
        if info.tag_field and not issubclass(info.cls, calls.Call):
            lines.append(f"  {info.tag_field}: {json.dumps(info.tag)};")
        sparse = info.cls.__struct_config__.omit_defaults
        for field in info.fields:
            mark = "?" if sparse and not field.required else ""
            lines.append(f"  {field.encode_name}{mark}: {self._name(field.type)};")
        self.declarations[name] = "\n".join([f"export interface {name} {{", *lines, "}"])
        return name


def interface(name: str, members: dict[str, str]) -> str:
    lines = [f"  {json.dumps(key)}: {value};" for key, value in members.items()]
    return "\n".join([f"export interface {name} {{", *lines, "}"])


def generate() -> str:
    writer = Writer()
    results: dict[str, str] = {}
    streams: dict[str, str] = {}
    for method, call in calls.all_calls().items():
        if call.route is calls.Route.HOST:
            continue
        params, reply = writer.name(call), writer.name(calls.reply_type(call))
        if issubclass(call, calls.Stream):
            note = writer.name(call.notes) if call.notes else "never"
            streams[method] = f"{{ params: {params}; item: {reply}; note: {note} }}"
        else:
            results[method] = f"{{ params: {params}; result: {reply} }}"
    sections = settings.all_sections()
    tables = [
        interface("Calls", results),
        interface("Streams", streams),
        interface("Collections", {n: writer.name(c.record) for n, c in all_collections().items()}),
        interface(
            "Settings", {n: writer.name(settings.section_type(s)) for n, s in sections.items()}
        ),
    ]
    writer.name(records.Terminal)
    writer.name(Failure)
    constants = {
        "VERSION": __version__,
        "PROTOCOL_VERSION": PROTOCOL_VERSION,
        "FRAME_KIND": {kind.name: kind.value for kind in frames.Kind},
        "DATA_CHUNK_BYTES": frames.DATA_CHUNK_BYTES,
        "DATA_WINDOW_BYTES": frames.DATA_WINDOW_BYTES,
        "MIN_SIZE": records.Size(records.MIN_COLS, records.MIN_ROWS),
        "MAX_SIZE": records.Size(records.MAX_COLS, records.MAX_ROWS),
        "UNOBSERVED: Observed": records.Observed(id=""),
        "DEFAULT_SETTINGS: Settings": settings.Settings({}).as_dict(),
        "SETTINGS_SCHEMA: unknown": settings.settings_json_schema(),
    }
    values = [
        f"export const {name} = {msgspec.json.encode(value).decode()};"
        for name, value in constants.items()
    ]
    header = "// Written by scripts/generate_types.py from moorage.protocol. Do not edit."
    return "\n\n".join([header, *writer.declarations.values(), *tables, *values]) + "\n"


if __name__ == "__main__":
    (ROOT / "web/src/protocol/generated.ts").write_text(generate())
