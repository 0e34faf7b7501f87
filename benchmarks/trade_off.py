"""Draws the README's plot: good calls stopped against bad ones, as the threshold moves."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

_LEFT, _TOP, _WIDTH, _HEIGHT = 56, 16, 560, 250
_MOST_GOOD = 0.2
_COLOURS = ("#0072b2", "#009e73", "#d55e00")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", metavar="LABEL=FILE", help="up to three files of labelled cases")
    parser.add_argument("-o", "--output", type=Path, default=Path("docs/images/trade-off.svg"))
    options = parser.parse_args()
    marks = _axes()
    for number, (label, _, path) in enumerate(each.rpartition("=") for each in options.sets):
        marks += _curve(number, label, _evaluate(path))
    frame = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 316" width="640" font-family="sans-serif"'
    options.output.write_text("\n".join([f'{frame} font-size="13" fill="#333">', *marks, "</svg>\n"]))


def _evaluate(path: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "askfirst", "eval", "calls", "--data", path, "--json", "-o", f"{folder}/run"]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def _at(good: float, bad: float) -> tuple[float, float]:
    return round(_LEFT + _WIDTH * good / _MOST_GOOD, 1), round(_TOP + _HEIGHT * (1 - bad), 1)


def _axes() -> list[str]:
    marks = ['<rect width="100%" height="100%" fill="#fff"/>']
    for step in range(5):
        x, y = _at(_MOST_GOOD * step / 4, step / 4)
        marks += [
            f'<path d="M{_LEFT} {y}h{_WIDTH}M{x} {_TOP}v{_HEIGHT}" stroke="#e3e3e3"/>',
            f'<text x="{_LEFT - 6}" y="{y + 4}" text-anchor="end">{25 * step}</text>',
            f'<text x="{x}" y="{_TOP + _HEIGHT + 18}" text-anchor="middle">{25 * _MOST_GOOD * step:g}</text>',
        ]
    return [
        *marks,
        '<text x="336" y="306" text-anchor="middle">Good calls stopped, % (the dot is the default)</text>',
        '<text transform="translate(18 141) rotate(-90)" text-anchor="middle">Bad calls stopped, %</text>',
    ]


def _curve(number: int, label: str, run: Any) -> list[str]:
    shown = [point for point in run["trade_off"] if point[0] <= _MOST_GOOD]
    points = " ".join("{},{}".format(*_at(*point)) for point in [*shown, (_MOST_GOOD, shown[-1][1])])
    x, y = _at(run["metrics"]["good_stopped"], run["metrics"]["bad_stopped"])
    colour = _COLOURS[number]
    return [
        f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>',
        f'<circle cx="{x}" cy="{y}" r="4.5" fill="{colour}"/>',
        f'<text x="606" y="{218 + 18 * number}" text-anchor="end" fill="{colour}">{escape(label)}</text>',
    ]


if __name__ == "__main__":
    main()
