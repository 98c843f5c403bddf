"""Statements about `moorage.protocol` and `moorage.client`, and the calls that they declare."""

import ast
import dis
import enum
import importlib
import inspect
import itertools
import pkgutil
import types
import typing
from collections import defaultdict

import msgspec

from moorage.protocol.calls import Route, Stream, all_calls, reply_type
from moorage.protocol.collections import all_collections
from moorage.protocol.settings import all_sections
from tests.install.surface.statements import defaults, field_defaults, requires_only

PACKAGES = ("moorage.protocol", "moorage.client")
# The special methods that a caller can rely on.
SPECIAL = {"__enter__", "__exit__", "__aenter__", "__aexit__", "__iter__", "__call__"}


def statements(promised_only):
    modules = [module for package in PACKAGES for module in _modules(package)]
    describer = Describer(modules, promised_only)
    for module in modules:
        yield from describer.module(module)
    yield from describer.wire()


class Describer:
    def __init__(self, modules, promised_only):
        self._promised_only = promised_only
        self._class_names = defaultdict(set)
        for module in modules:
            for name, value in vars(module).items():
                if _is_our_class(value):
                    self._class_names[value].add(name)

    def spellings(self, annotation):
        """Each member of a type, under each name that it has. A Literal is also its base type."""
        origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
        if origin is typing.Annotated:
            return self.spellings(arguments[0])
        if origin is typing.Literal:
            return {*map(repr, arguments), *(type(value).__name__ for value in arguments)}
        if origin in (typing.Union, types.UnionType):
            return set().union(*map(self.spellings, arguments))
        if arguments:
            inner = self.spellings(list(arguments))
            return {outer + rest for outer in self.spellings(origin) for rest in inner}
        if isinstance(annotation, list):
            combinations = itertools.product(*map(self.spellings, annotation))
            return {f"[{', '.join(each)}]" for each in combinations}
        if isinstance(annotation, typing.ForwardRef):
            return self.spellings(annotation.__forward_arg__)
        if isinstance(annotation, str):
            return set(annotation.split(" | "))
        if isinstance(annotation, typing.TypeVar | typing.ParamSpec):
            return {"T"}
        if annotation in (None, types.NoneType):
            return {"None"}
        if annotation is ...:
            return {"..."}
        return self._class_names.get(annotation) or {getattr(annotation, "__name__", "object")}

    def typed(self, start, annotation):
        if annotation is not inspect.Parameter.empty:
            yield from (f"{start} {spelling}" for spelling in self.spellings(annotation))

    def wire(self):
        for method, call in all_calls().items():
            yield from self.typed(f"call {method} takes", call)
            verb = "streams" if issubclass(call, Stream) else "gives"
            yield from self.typed(f"call {method} {verb}", reply_type(call))
            if call.notes is not None:
                yield from self.typed(f"call {method} accepts items", call.notes)
            if call.route is not Route.HOST:
                yield f"call {method} is open to clients"
        for name, collection in all_collections().items():
            yield from self.typed(f"collection {name} holds", collection.record)
        for name, section in all_sections().items():
            for field in msgspec.structs.fields(section):
                subject = f"setting {name}{'.*' * section.keyed}.{field.encode_name}"
                yield subject
                yield from field_defaults(subject, field)

    def module(self, module):
        exported = getattr(module, "__all__", ())
        names = _defined_names(module) if self._promised_only else vars(module)
        for name in {*_public(names), *exported}:
            value, subject = getattr(module, name), f"{module.__name__}.{name}"
            if isinstance(value, typing.TypeVar | typing.ParamSpec):
                continue
            yield subject
            if typing.get_args(value):
                yield from self.typed(f"{subject} includes", value)
            elif _is_our_class(value):
                inherited = name in exported or not self._promised_only
                yield from self._class(subject, value, inherited)
            elif inspect.isfunction(inspect.unwrap(value)):
                yield from self._function(subject, value)

    def _class(self, subject, cls, inherited):
        if issubclass(cls, enum.Enum):
            for name, member in cls.__members__.items():
                yield f"{subject}.{name}" + (f" = {member:d}" if isinstance(member, int) else "")
            return
        if issubclass(cls, BaseException):
            for base in cls.__mro__[1:-2]:
                yield from self.typed(f"{subject} is caught as", base)
        if issubclass(cls, msgspec.Struct):
            yield from self._struct(subject, cls)
        elif issubclass(cls, tuple) or inspect.isfunction(cls.__init__):
            yield from self._parameters(subject, inspect.signature(cls))
        for owner in filter(_is_our_class, cls.__mro__ if inherited else [cls]):
            yield from (f"{subject}.{name}" for name in _public(_instance_attributes(owner)))
            for name in {*_public(vars(owner)), *SPECIAL.intersection(vars(owner))}:
                if name not in getattr(cls, "__struct_fields__", ()):
                    yield from self._member(f"{subject}.{name}", cls, name)

    def _member(self, subject, cls, name):
        yield subject
        member = getattr(cls, name)
        if _is_our_class(type(member)) and hasattr(member, "__get__"):
            member = member.__get__(object(), cls)  # A client's operation is a descriptor.
        if inspect.isfunction(member) or inspect.ismethod(member):
            yield from self._function(subject, member)

    def _struct(self, subject, cls):
        config, fields = cls.__struct_config__, msgspec.structs.fields(cls)
        if config.tag not in (None, cls.__name__):
            yield f"{subject} is sent with {config.tag_field} = {config.tag}"
        yield requires_only(subject, [field.name for field in fields if field.required])
        yield from _positions(subject, inspect.signature(cls).parameters.values())
        for field in fields:
            renamed = f" (sent as {field.encode_name})" * (field.encode_name != field.name)
            yield from self.typed(f"{subject}.{field.name}{renamed}:", field.type)
            yield from field_defaults(f"{subject}.{field.name}", field)

    def _function(self, subject, function):
        signature = inspect.signature(function)
        if inspect.iscoroutinefunction(function):
            yield f"{subject} is async"
        yield from self._parameters(subject, signature)
        yield from self.typed(f"{subject} returns", signature.return_annotation)

    def _parameters(self, subject, signature):
        parameters = [p for p in signature.parameters.values() if p.name != "self"]
        yield from _positions(subject, parameters)
        required = []
        for parameter in parameters:
            stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind)
            start = f"{subject}({stars or parameter.name})"
            yield from self.typed(f"{start}:", parameter.annotation)
            if parameter.default is not parameter.empty:
                yield from defaults(start, parameter.default)
            elif not stars:
                required.append(parameter.name)
        yield requires_only(subject, required)


def _positions(subject, parameters):
    for position, parameter in enumerate(parameters, 1):
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"{subject} argument {position} is {parameter.name}"


def _modules(package):
    yield (root := importlib.import_module(package))
    for found in pkgutil.walk_packages(root.__path__, f"{package}."):
        if "._" not in found.name:
            yield importlib.import_module(found.name)


def _defined_names(module):
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
            stored = (name.id for name in names if isinstance(name.ctx, ast.Store))
            yield from (name for name in stored if name in vars(module))


def _instance_attributes(cls):
    """The attributes that the class's own `__init__` sets."""
    init = vars(cls).get("__init__")
    steps = dis.get_instructions(init) if inspect.isfunction(init) else ()
    return [step.argval for step in steps if step.opname == "STORE_ATTR"]


def _public(names):
    return [name for name in names if not name.startswith("_")]


def _is_our_class(value):
    return isinstance(value, type) and value.__module__.startswith("moorage.")
