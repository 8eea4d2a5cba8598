"""The public names, which the API reference shows."""

import inspect

import conjugacy

_TOP = {name: getattr(conjugacy, name) for name in conjugacy.__all__}
PACKAGES = [conjugacy, *filter(inspect.ismodule, _TOP.values())]


def exported(package):
    """What a package exports by name, apart from other packages."""
    own = [
        name
        for name, value in vars(package).items()
        if getattr(value, "__module__", None) == package.__name__ and not name.startswith("_")
    ]
    values = {name: getattr(package, name) for name in getattr(package, "__all__", own)}
    return {name: value for name, value in values.items() if not inspect.ismodule(value)}
