"""The wording that all parts of the listing share."""

import json

import msgspec

REQUIRES_ONLY = " requires only "


def requires_only(subject, names):
    """The one kind of statement that a newly required field or argument makes false."""
    return f"{subject}{REQUIRES_ONLY}({' '.join(sorted(names))})"


def defaults(subject, value):
    """A default that is a table has a line for each key, so that it may gain keys."""
    value = msgspec.to_builtins(value, enc_hook=lambda other: type(other).__name__)
    if not isinstance(value, dict):
        yield f"{subject} = {json.dumps(value, ensure_ascii=False)}"
        return
    yield f"{subject} has a default"
    for key, item in value.items():
        yield from defaults(f"{subject}[{key}]", item)


def field_defaults(subject, field):
    """For a field of a msgspec struct. A required field has none."""
    if field.default_factory is not msgspec.NODEFAULT:
        yield from defaults(subject, field.default_factory())
    elif field.default is msgspec.UNSET:
        yield f"{subject} = UNSET"
    elif field.default is not msgspec.NODEFAULT:
        yield from defaults(subject, field.default)
