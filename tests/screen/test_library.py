"""Our declarations of libghostty-vt agree with its header, as pyghostty carries it."""

import ctypes
from importlib import metadata

from pyghostty._ffi import ffi, lib

from moorage.screen.ghostty import VERSION, bindings

DECLARED = vars(bindings)


def test_the_version_is_the_one_installed():
    assert metadata.version("pyghostty") == VERSION


def test_constants():
    ours = {name: value for name, value in DECLARED.items() if type(value) is int}
    ours |= {f"TERMINAL_OPT_{each.name}": each for each in bindings.TerminalOption}
    ours |= {f"TERMINAL_DATA_{each.name}": each for each in bindings.TerminalData}
    assert ours == {name: getattr(lib, f"GHOSTTY_{name}") for name in ours}


def test_structures():
    kinds = [each for each in DECLARED.values() if isinstance(each, type(ctypes.Structure))]
    assert len(kinds) > 10
    for kind in kinds:
        theirs = f"Ghostty{kind.__name__}"
        assert ctypes.sizeof(kind) == ffi.sizeof(theirs), theirs
        for name, _ in ffi.typeof(theirs).fields:
            if hasattr(kind, name):
                assert getattr(kind, name).offset == ffi.offsetof(theirs, name), (theirs, name)


def test_functions():
    functions = [each for each in DECLARED.values() if isinstance(each, ctypes._CFuncPtr)]
    assert len(functions) > 20
    for function in functions:
        theirs = ffi.typeof(getattr(lib, function.__name__)).args
        sizes = [ctypes.sizeof(each) for each in function.argtypes]
        assert sizes == [ffi.sizeof(each) for each in theirs], function.__name__
