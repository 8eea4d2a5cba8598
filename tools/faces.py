"""An import-linter contract: a folder's files are used only from inside it.

Other code imports the folder itself, and so gets what its `__init__` exports.
"""

import importlib

from grimp import ImportGraph
from importlinter import Contract, ContractCheck, fields, output
from importlinter.domain.helpers import module_expressions_to_modules


def _inner_files(graph: ImportGraph, folder: str) -> set[str]:
    """A folder's modules, apart from its subfolders and any that it exports whole."""
    files = {module for module in graph.find_children(folder) if not graph.find_children(module)}
    exported = getattr(importlib.import_module(folder), "__all__", ()) if files else ()
    return files - {f"{folder}.{name}" for name in exported}


class Faces(Contract):
    folders = fields.ListField(subfield=fields.ModuleExpressionField())

    def check(self, graph: ImportGraph, verbose: bool, **_: object) -> ContractCheck:
        intrusions = sorted(
            f"{importer} -> {module}"
            for folder in module_expressions_to_modules(graph, self.folders)
            for module in _inner_files(graph, folder.name)
            for importer in graph.find_modules_that_directly_import(module)
            if not f"{importer}.".startswith(f"{folder.name}.")
        )
        return ContractCheck(kept=not intrusions, metadata={"intrusions": intrusions})

    def render_broken_contract(self, check: ContractCheck) -> None:
        for intrusion in check.metadata["intrusions"]:
            output.print_error(intrusion, bold=False)
        output.print_error("Export the name from the folder's __init__.pyi, and import it there.")
