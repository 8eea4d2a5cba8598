import importlib
import inspect

import pytest

from conjugacy.harness import Result
from conjugacy.reports.pages import check, layout_of
from conjugacy.reports.pages.by_type import PAGES


@pytest.mark.parametrize(("package", "kind", "module"), PAGES)
def test_each_type_reaches_its_own_page(package, kind, module):
    record = object.__new__(getattr(importlib.import_module(package), kind))
    assert inspect.getmodule(layout_of(record)).__name__ == f"conjugacy.reports.pages.{module}"


def test_a_users_subclass_gets_the_page_of_its_base():
    class Mine(Result):
        pass

    assert layout_of(object.__new__(Mine)) is check.page
