"""Users' text stays text in every block and every format."""

import base64
import io
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from conjugacy.reports import blocks as b
from conjugacy.reports.formats import html, markdown, terminal
from conjugacy.reports.text import printable

NAMES = [
    "<script>alert(1)</script>",
    '"><img src=x>',
    "a|b",
    "$x$ and $\\frac$",
    "[red]x[/red] :smile:",
    "[link](page.html)",
    "=SUM(A1)",
    "===",
    "- 1",
    "1. *a* _b_ `c` ~~d~~ &amp; # e",
    "```",
    "\x1b[2Jline\nbreak\r\x00\x9b\u202e\ud800",
]


class Parsed(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def page_of(name):
    table = b.Table([name, "n"], [[name, 1.0], [b.Badge(name, link=name), 2]], name, name, fold=1)
    inside = [b.Banner("pass", name, name), b.Text(name), b.Notice(name), b.Code(name), table]
    inside += [b.Facts({f"a{name}a": name})]
    section = b.Section(name, inside, terminal=True, anchor=name, badge=b.Badge(name))
    return b.Page(name, [section, b.Section(name, [b.Text(name)], folded=True)], subtitle=name)


def through_markdown(page):
    return (
        MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown.document(page))
    )


@pytest.mark.parametrize("render", [html.document, through_markdown])
@pytest.mark.parametrize("name", NAMES)
def test_a_name_adds_no_element_and_loses_no_character(render, name):
    plain, odd = Parsed(render(page_of("PLAIN"))), Parsed(render(page_of(f"{name}")))
    assert odd.tags == plain.tags
    assert odd.text.count(printable(name)) >= plain.text.count("PLAIN") - 1  # Code keeps newlines


@given(st.text(alphabet="\\`*_[]()<>|$~#=+-!&;:.1a \n\t", min_size=1).filter(str.strip))
@example("-1")
@example("---")
def test_any_text_is_one_markdown_paragraph(text):
    parsed = Parsed(through_markdown(b.Page("t", [b.Text(text)])))
    assert parsed.tags == ["h1", "p"]
    assert parsed.text == f"t\n{printable(text).strip()}\n"


def test_markdown_starts_no_maths_and_no_spreadsheet_formula():
    assert markdown.escape("=$a$") == r"\=\$a\$"


@pytest.mark.parametrize("name", NAMES)
def test_the_terminal_prints_a_name_as_it_is(name):
    stream = io.StringIO()
    terminal.show(page_of(name), file=stream, width=200, color_system=None)
    assert stream.getvalue().count(printable(name)) >= 12
    assert all(line.isprintable() for line in stream.getvalue().split("\n"))


def test_control_characters_are_spelled_out():
    assert printable("é\x1b[0m\n\u202e漢") == "é\\x1b[0m\\n\\u202e漢"


@pytest.mark.filterwarnings("error")
def test_a_plot_shows_a_name_as_it_is():
    name = "<script>$a^$ 漢\x1b"

    def draw(ax):
        ax.plot([0, 1], label=name)
        ax.set_xlabel(name)

    source = html.fragment(b.Page("t", [b.Figure(draw, name)]))
    svg = base64.b64decode(re.search(r"base64,([^\"]+)", source)[1])
    assert printable(name) in [node.text for node in ElementTree.fromstring(svg).iter()]
    assert "script" not in Parsed(source).tags
