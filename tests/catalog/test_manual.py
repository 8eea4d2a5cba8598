from pathlib import Path

from conjugacy.catalog import PAIRS, manual

DOCS = Path(__file__).parents[2] / "docs"


def test_what_the_manual_takes_from_the_catalog_is_current():
    pages = {path.name: path.read_text(encoding="utf-8") for path in DOCS.glob("*.md")}
    stale = [name for name, page in pages.items() if manual.renewed(page) != page]
    assert not stale, "Run: python -m conjugacy.catalog.manual docs/*.md"
    for name, pair in PAIRS.items():
        assert f"| `{name}` | {pair.title} |" in pages["catalog.md"]
        assert pair.is_regression or pair.formulas["Posterior"] in pages["catalog.md"]
    assert PAIRS["known-noise-regression"].formulas["Predictive"] in pages["regression.md"]
