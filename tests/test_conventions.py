"""Public functions are documented, and a type's name means one thing."""

import importlib
import inspect
import pkgutil
import re
from collections import Counter

import vidbw

MODULES = [
    importlib.import_module(found.name)
    for found in pkgutil.walk_packages(vidbw.__path__, "vidbw.")
    if not found.name.endswith("__main__")
]
# The linker's inside is private to it: `vidbw.tracking.parts` documents its interface.
DOCUMENTED = [module for module in MODULES if ".identities" not in module.__name__]


def defined_in(module):
    """Its public functions, kernels and classes."""
    for name, item in vars(module).items():
        home = getattr(getattr(item, "py_func", item), "__module__", None)
        if home == module.__name__ and not name.startswith("_") and callable(item):
            yield item


def functions_of(item):
    if not inspect.isclass(item):
        return [getattr(item, "py_func", item)] if hasattr(item, "__code__") else []
    names = [name for name in vars(item) if not name.startswith(("_", "model_"))]
    return [getattr(item, name) for name in names if inspect.isroutine(getattr(item, name, None))]


def is_written_here(function):
    return hasattr(function, "__code__")


def test_every_public_function_has_a_docstring():
    items = [item for module in DOCUMENTED for item in defined_in(module)]
    functions = [it for item in items for it in functions_of(item) if is_written_here(it)]
    assert len(functions) > 500
    assert [it.__qualname__ for it in functions if not inspect.getdoc(it)] == []


def test_exported_functions_document_their_arguments_and_result():
    packages = [vidbw, *(module for module in DOCUMENTED if hasattr(module, "__path__"))]
    items = [getattr(it, name) for it in packages for name in getattr(it, "__all__", ())]
    missing = []
    for function in filter(is_written_here, (it for item in items for it in functions_of(item))):
        text, signature = inspect.getdoc(function), inspect.signature(function)
        for name in signature.parameters.keys() - {"self"}:
            if not re.search(rf"(?m)^ +\**{name}:|`{name}`", text):
                missing.append((function.__qualname__, name))
        if signature.return_annotation and not re.search("(?i)return|yield", text):
            missing.append((function.__qualname__, "result"))
    assert missing == []


def test_no_two_classes_share_a_name():
    classes = [item for module in MODULES for item in defined_in(module) if inspect.isclass(item)]
    counts = Counter(item.__name__ for item in set(classes))
    assert [name for name, count in counts.items() if count > 1] == []
