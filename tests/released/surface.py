"""Describing public names, flags and JSON keys, and finding where today's code breaks such a description."""

import ast
import dataclasses
import importlib
import inspect
from enum import Enum
from functools import cached_property
from importlib.metadata import entry_points
from inspect import Parameter

import click
from pydantic import BaseModel

PACKAGES = ("analyze", "refbank")
PROGRAMS = ("analyze-run", "refbank")
_OPERATORS = ("__call__", "__contains__", "__enter__", "__exit__", "__getitem__", "__iter__", "__len__")
_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def public_modules(checkout):
    for package in PACKAGES:
        for path in sorted((checkout / package).rglob("*.py")):
            parts = [part for part in path.relative_to(checkout).with_suffix("").parts if part != "__init__"]
            if not any(part.startswith("_") for part in parts):
                yield ".".join(parts)


def describe_module(module):
    """Each name that the module defines or exports, and its classes' members, with kind and signature."""
    names = {}
    for name in sorted({*_defined(module), *getattr(module, "__all__", ())}):
        if name.startswith("_"):
            continue
        thing = getattr(module, name)
        if inspect.isclass(thing) and _is_own(thing, module):
            names[name] = f"class{_spelled(_signature(thing))}"
            names.update({f"{name}.{member}": kind for member, kind in _members(thing, module)})
        else:
            names[name] = f"function{_spelled(_signature(thing))}" if inspect.isroutine(thing) else "value"
    return names


def _defined(module):
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                yield from (part.id for part in getattr(target, "elts", [target]) if hasattr(part, "id"))


def _is_own(cls, module):
    return cls.__module__.split(".")[0] in (*PACKAGES, module.__name__)


def _fields(cls):
    if dataclasses.is_dataclass(cls):
        return [field.name for field in dataclasses.fields(cls)]
    return list(cls.model_fields if issubclass(cls, BaseModel) else getattr(cls, "_fields", ()))


def _members(cls, module):
    fields = _fields(cls)
    yield from ((name, "field") for name in fields if not name.startswith("_"))
    own = {name for base in cls.__mro__ if _is_own(base, module) for name in vars(base)}
    for name in sorted(own - {*fields, "model_config", "model_post_init"}):
        if name.startswith("_") and name not in _OPERATORS:
            continue
        member = getattr(cls, name)
        if isinstance(member, property | cached_property):
            yield name, "property"
        else:
            yield name, f"method{_spelled(_signature(member))}" if inspect.isroutine(member) else "value"


def _signature(thing):
    """None for a class that has no constructor of its own."""
    if inspect.isclass(thing):
        if issubclass(thing, Enum) or getattr(thing, "_is_protocol", False):
            return None
        if issubclass(thing, BaseModel):
            return [
                Parameter(name, Parameter.KEYWORD_ONLY, default=Parameter.empty if f.is_required() else ...)
                for name, f in thing.model_fields.items()
            ]
    try:
        return list(inspect.signature(thing).parameters.values())
    except ValueError:
        return None


def _spelled(parameters):
    if parameters is None:
        return ""
    bare = [Parameter(p.name, p.kind, default=p.empty if p.default is p.empty else ...) for p in parameters]
    return str(inspect.Signature(bare)).replace("=Ellipsis", "=...")


def broken_names(module_name, names):
    """A line for each described name that a program could no longer use as it did."""
    try:
        module = importlib.import_module(module_name)
    except ImportError as error:
        return [f"{module_name}: {error}"]
    return [
        f"{module_name}.{name}: {fault}"
        for name, description in names.items()
        for fault in _faults(module, name, description)
    ]


def _faults(module, name, description):
    kind, bracket, parameters = description.partition("(")
    cls, _, last = name.rpartition(".")
    owner = getattr(module, cls, None) if cls else module
    if kind in ("field", "property", "value") and inspect.isclass(owner) and last in _fields(owner):
        return
    if owner is None or not hasattr(owner, last):
        yield "is gone"
        return
    thing = getattr(owner, last)
    if kind in ("field", "property") and inspect.isroutine(thing) and not isinstance(thing, cached_property):
        yield "has become a method"
    elif (kind == "class" and not inspect.isclass(thing)) or (bracket and not callable(thing)):
        yield f"is no longer a {kind}"
    elif bracket:
        old = _signature(eval(f"lambda {parameters[:-1]}: None"))
        yield from _parameter_faults(old, _signature(thing) or [])


def _parameter_faults(old, new):
    now = {parameter.name: parameter for parameter in new}
    for place, before in enumerate(old):
        after = now.pop(before.name, None)
        if after is None:
            yield f"{before.name} is gone"
        elif after.kind != before.kind:
            yield f"{before.name} is now {after.kind.description}"
        elif before.kind in (*_POSITIONAL, Parameter.VAR_POSITIONAL) and new.index(after) != place:
            yield f"{before.name} has moved"
        elif before.default is not Parameter.empty and after.default is Parameter.empty:
            yield f"{before.name} has lost its default"
    for added in now.values():
        if added.default is Parameter.empty and added.kind not in _VARIADIC:
            yield f"{added.name} is new and required"


def installed_commands():
    return {name: entry_points(group="console_scripts")[name].load() for name in PROGRAMS}


def describe_commands(commands):
    """For each command, what its flags and arguments accept. `#1` is the first argument."""
    described = {}
    for name, command in commands.items():
        flags = described[name] = {}
        context = click.Context(command, **command.context_settings)
        for parameter in command.get_params(context):
            if isinstance(parameter, click.Argument):
                spellings = [f"#{1 + sum(flag.startswith('#') for flag in flags)}"]
            else:
                spellings = [*parameter.opts, *parameter.secondary_opts]
            flags.update(dict.fromkeys(spellings, _accepted(parameter)))
        inner = getattr(command, "commands", {})
        described |= describe_commands({f"{name} {word}": inner[word] for word in sorted(inner)})
    return described


def _accepted(parameter):
    words = ["flag" if getattr(parameter, "is_flag", False) else "value"]
    words += [] if parameter.required else ["optional"]
    words += ["repeated"] if parameter.multiple or parameter.nargs == -1 else []
    return " ".join(words + [f"={choice}" for choice in getattr(parameter.type, "choices", ())])


def broken_flags(old, new):
    faults = [f"{command}: is gone" for command in old if command not in new]
    for command in old.keys() & new.keys():
        for flag in old[command].keys() | new[command].keys():
            before, after = old[command].get(flag, "optional"), new[command].get(flag, "gone")
            if not set(before.split()) <= set(after.split()):
                faults.append(f"{command} {flag}: {after}")
    return sorted(faults)


def key_paths(data, path=""):
    """Each value in a JSON document that is not null, as in `.findings[].box.x number`, and each key."""
    if isinstance(data, dict):
        inner = ({f"{path}.{key}", *key_paths(value, f"{path}.{key}")} for key, value in data.items())
        return set().union(*inner)
    if isinstance(data, list):
        return set().union(*(key_paths(value, f"{path}[]") for value in data))
    kind = {str: "string", bool: "boolean", int: "number", float: "number"}.get(type(data))
    return {f"{path} {kind}"} if kind else set()


def lost(old, new, path=""):
    """The places where `new` lacks or alters what `old` holds. Further keys are no loss."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [p for key in old for p in lost(old[key], new.get(key, ...), f"{path}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [p for n, value in enumerate(old) for p in lost(value, new[n], f"{path}[{n}]")]
    return [] if old == new else [path]
