"""An index of the numbers in a result or a long document, which is much quicker to make than a close reading."""

import re
from collections import defaultdict

from askfirst.checker.lang.text import Span

_ALONE = r"(?:(?<![a-z_\d.])|(?<=\\[nt]))(?<![a-z\d]-)(?<!\d[:/])(?!0\d)"
# In a CSV file "12,345.60" may be one amount or two cells, so each convention is read apart.
_CONVENTIONS = (
    (
        re.compile(rf"(?=\d){_ALONE}\d{{1,30}}+(?:\.\d{{1,30}}+)?(?![-_][a-z\d]|[:/]\d|[a-z]\d|\d)"),
        str.maketrans("", ""),
    ),
    (re.compile(rf"(?=\d){_ALONE}\d{{1,3}}(?:[, ']\d{{3}}){{1,8}}(?:\.\d+)?(?!\d)"), str.maketrans("", "", ", '")),
    (re.compile(rf"(?=\d){_ALONE}\d{{1,9}}(?:[. ]\d{{3}}){{0,8}},\d\d?(?!\d)"), str.maketrans(",", ".", ". ")),
    (re.compile(rf"(?=\d){_ALONE}\d{{1,3}}(?:\.\d{{3}}){{1,8}}(?![\d.,]\d)"), str.maketrans("", "", ".")),
)


def index_figures(folded: str) -> dict[float, list[Span]]:
    figures = defaultdict(list)
    for pattern, to_plain in _CONVENTIONS:
        for found in pattern.finditer(folded):
            figures[float(found[0].translate(to_plain))].append(Span(*found.span()))
    return dict(figures)
