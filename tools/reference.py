"""A Griffe extension that chooses what the API reference shows."""

import importlib
import re

import griffe

_MACHINERY = {"__post_init__", "__repr__", "__str__"}


class Reference(griffe.Extension):
    def on_package(self, *, pkg: griffe.Module, **_: object) -> None:
        # The packages export lazily, so their `__all__` exists only once they are imported.
        for module in (pkg, *pkg.modules.values()):
            if not module.is_alias and module.is_init_module:
                module.exports = getattr(importlib.import_module(module.path), "__all__", None)

    def on_class_members(self, *, cls: griffe.Class, **_: object) -> None:
        for name in _MACHINERY & cls.members.keys():
            cls.del_member(name)

    def on_instance(self, *, obj: griffe.Object, **_: object) -> None:
        """Griffe reads `>>>` as code only under the plural heading."""
        if obj.docstring:
            obj.docstring.value = re.sub(r"(?m)^Example:$", "Examples:", obj.docstring.value)

    def on_attribute(self, *, attr: griffe.Attribute, **_: object) -> None:
        """A SciPy family is the one instance of a private class, whose docstring describes it."""
        if attr.docstring or not attr.parent.is_module:
            return
        if isinstance(attr.value, griffe.ExprCall):
            kind = attr.parent.members.get(str(attr.value.function))
            if kind is not None and kind.name.startswith("_") and not kind.is_alias:
                attr.docstring, attr.value = kind.docstring, None
