from pathlib import Path

from conjugacy.catalog import PAIRS, manual


def test_the_manuals_table_is_current():
    page = (Path(__file__).parents[2] / "docs" / "catalog.md").read_text(encoding="utf-8")
    assert manual.tables() in page, "Run: python -m conjugacy.catalog.manual docs/catalog.md"
    assert manual.renewed(page) == page
    assert all(f"| `{name}` | {pair.title} |" in page for name, pair in PAIRS.items())
