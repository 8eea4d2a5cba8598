from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from matplotlib.colors import to_hex

from conjugacy.cli import main
from conjugacy.reports.formats import svg


@contextmanager
def _recording():
    """The axis labels and the colours of each panel drawn inside the block."""
    panels, real = [], svg.panel

    def noting(draw, *args, **options):
        def noted(ax):
            draw(ax)
            artists = [*ax.lines, *ax.patches, *ax.collections]
            panels.append(
                SimpleNamespace(
                    name=repr(draw),
                    axes=(ax.get_xlabel(), ax.get_ylabel()),
                    colours={(a.get_label(), _colour(a)) for a in artists},
                )
            )

        return real(noted, *args, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(svg, "panel", noting)
        yield panels


@pytest.fixture
def panels():
    with _recording() as drawn:
        yield drawn


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """Every lesson exported once, with a record of each panel drawn at each step of each slider."""
    folder = tmp_path_factory.mktemp("exported")
    with _recording() as drawn:
        assert main(["teach", "--export", str(folder)]) == 0
    return SimpleNamespace(folder=folder, panels=drawn)


def _colour(artist):
    colour = artist.get_color() if hasattr(artist, "get_color") else artist.get_facecolor()
    return to_hex(colour).upper()
