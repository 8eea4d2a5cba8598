"""Records that show their own report, in a notebook and in a terminal."""

import conjugacy


class Displayed:
    """`reports` lies above the studies, so it is reached only when a record is shown."""

    def _repr_html_(self) -> str:
        return conjugacy.report(self)._repr_html_()

    def __repr__(self) -> str:
        return conjugacy.report(self).text()
