"""Rules and faults are found by their files, so that adding one touches no other."""

import pkgutil
from functools import cache
from importlib import import_module
from types import ModuleType


@cache
def modules_of(package: str) -> tuple[ModuleType, ...]:
    """In the order of their RANK."""
    names = [found.name for found in pkgutil.iter_modules(import_module(package).__path__)]
    return tuple(sorted((import_module(f"{package}.{name}") for name in names), key=lambda own: own.RANK))
