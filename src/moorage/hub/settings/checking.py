"""Checks settings key by key, and says in the user's words what is wrong with each. Pure."""

import difflib
import json
from collections.abc import Iterable
from typing import Any, NamedTuple

import msgspec
from msgspec import inspect as types

from moorage.protocol.settings import Section, all_sections

Key = tuple[str, ...]

MAX_SHOWN_CHARS = 60


class Mistake(NamedTuple):
    key: Key
    reason: str  # A sentence that can stand alone.
    meant: Key = ()  # For an unknown key, the setting that it is most like.


def valid_part(values: dict[str, Any]) -> tuple[dict[str, Any], list[Mistake]]:
    """The values without the keys that are wrong, and what is wrong with each of those."""
    valid: dict[str, Any] = {}
    mistakes: list[Mistake] = []
    for name, table in values.items():
        if (section := all_sections().get(name)) is None:
            mistakes.append(_unknown((name,), [(known,) for known in all_sections()]))
        elif not section.keyed:
            valid[name] = _valid_table(section, (name,), table, mistakes) or {}
        elif isinstance(table, dict):
            tables = {k: _valid_table(section, (name, k), t, mistakes) for k, t in table.items()}
            valid[name] = {key: each for key, each in tables.items() if each is not None}
        else:
            mistakes.append(Mistake((name,), f"write each of these under a heading [{name}.NAME]"))
    return valid, mistakes


def _valid_table(
    section: type[Section], at: Key, table: Any, mistakes: list[Mistake]
) -> dict[str, Any] | None:
    if not isinstance(table, dict):
        heading = f"{at[0]}.NAME" if section.keyed else at[0]
        mistakes.append(Mistake(at, f"these settings go under a heading [{heading}]"))
        return None
    if _refusal(table, section) is None:
        return table
    fields = {field.encode_name: field for field in msgspec.structs.fields(section)}
    valid: dict[str, Any] = {}
    for name, value in table.items():
        if (field := fields.get(name)) is None:
            mistakes.append(_unknown((*at, name), [(*at, known) for known in fields]))
        elif _refusal(value, field.type) is None:
            valid[name] = value
        elif isinstance(value, dict) and _refusal({}, field.type) is None:
            valid[name] = {k: v for k, v in value.items() if _refusal({k: v}, field.type) is None}
            mistakes.extend(
                Mistake((*at, name, entry), _explain(entry, value[entry], field, entry=True))
                for entry in value
                if entry not in valid[name]
            )
        else:
            mistakes.append(Mistake((*at, name), _explain(name.replace("_", " "), value, field)))
    # A section's own checks have messages for the user, which begin with the key at fault.
    while (reason := _refusal(valid, section)) is not None:
        if (name := reason.partition(" ")[0]) not in valid:
            mistakes.append(Mistake(at, reason))
            return None
        mistakes.append(Mistake((*at, name), reason))
        del valid[name]
    return valid


def _refusal(value: Any, kind: Any) -> str | None:
    try:
        msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        return str(error)
    return None


def _unknown(key: Key, siblings: list[Key]) -> Mistake:
    """Suggests a setting of this name in another section, or else a similar one."""
    everywhere = [
        (name, field)
        for name, section in all_sections().items()
        if not section.keyed
        for field in section.__struct_encode_fields__
    ]
    by_name = {known[-1]: known for known in (*everywhere, *siblings)}
    name = key[-1].lower().replace("-", "_")
    close = name if name in by_name else _closest(name, (known[-1] for known in siblings))
    if not (close := close or _closest(name, by_name, cutoff=0.8)):
        return Mistake(key, "there is no such setting")
    meant = by_name[close]
    return Mistake(key, f"there is no such setting; did you mean {'.'.join(meant)}?", meant)


def _closest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    return next(iter(difflib.get_close_matches(word[:100], list(known), 1, cutoff)), None)


def _explain(label: str, value: Any, field: msgspec.structs.FieldInfo, entry: bool = False) -> str:
    """Why the value does not fit the field, or with `entry` one entry of the field's table."""
    whole = types.type_info(field.type)
    kind = _bare(whole)
    if entry and isinstance(kind, types.DictType):
        kind = _bare(kind.value_type)
    if isinstance(kind, types.StrType) and kind.pattern and isinstance(value, str):
        about = (whole.extra_json_schema or {}) if isinstance(whole, types.Metadata) else {}
        default = (
            f" The default is {_shown(field.default)}." if isinstance(field.default, str) else ""
        )
        return f"{label} cannot be {_shown(value)}. {about.get('description', '')}{default}"
    reason = f"{label} must be {_wanted(kind, value)}"
    if isinstance(kind, types.LiteralType) and isinstance(value, str):
        close = _closest(value.lower(), map(str, kind.values))
        return f"{reason}; did you mean {close}?" if close else reason
    return reason


def _bare(kind: types.Type) -> types.Type:
    """The type without its description, and without the None that stands for "left out"."""
    if isinstance(kind, types.Metadata):
        return _bare(kind.type)
    if isinstance(kind, types.UnionType):
        return _bare(next(each for each in kind.types if not isinstance(each, types.NoneType)))
    return kind


def _wanted(kind: types.Type, value: Any) -> str:
    match kind:
        case types.BoolType():
            return "true or false" + ", without quotes" * (value in ("true", "false"))
        case types.IntType() | types.FloatType():
            whole = isinstance(kind, types.IntType)
            limits = _limits(kind)
            if limits and type(value) in ((int,) if whole else (int, float)):
                return limits
            quoted = isinstance(value, str) and value.replace(".", "", 1).isdecimal()
            noun = "a whole number" if whole else "a number"
            return f"{noun} {limits}".strip() + ", without quotes" * quoted
        case types.LiteralType():
            return f"one of {', '.join(map(str, kind.values))}"
        case types.StrType() if isinstance(value, str):
            too_long = kind.max_length is not None and len(value) > kind.max_length
            return f"at most {kind.max_length} characters long" if too_long else "filled in"
        case types.StrType():
            return "one piece of text, in quotes"
        case types.CollectionType():
            item = _bare(kind.item_type)
            if isinstance(item, types.StrType):
                return 'a list of words in quotes, such as ["one", "two"]'
            return f"a list in square brackets, where each is {_wanted(item, None)}"
        case types.DictType():
            return 'a table, such as { NAME = "value" }'
    return "written as the manual's page on settings shows"


def _limits(kind: types.IntType | types.FloatType) -> str:
    if kind.ge is not None and kind.le is not None:
        return f"from {kind.ge:,} to {kind.le:,}"
    bounds = {"at least": kind.ge, "above": kind.gt, "at most": kind.le, "below": kind.lt}
    return " and ".join(f"{word} {n:,}" for word, n in bounds.items() if n is not None)


def _shown(text: str) -> str:
    return json.dumps(text[:MAX_SHOWN_CHARS], ensure_ascii=False)
