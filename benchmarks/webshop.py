"""Tries the underspecifier on WebShop's published goals: does it take something out, and does any attribute stay?"""

import argparse
import json
from pathlib import Path

from askfirst.checker.lang.text import words
from askfirst.evals.benchmarks.webshop import underspecified
from askfirst.evals.games.catalogue import read_wishes

PRICE = ", and price lower than "


def holds(text: str, attribute: str) -> bool:
    return f" {' '.join(words(attribute))} " in f" {' '.join(words(text))} "


def figures(goals: list[tuple[str, list[str]]]) -> dict[str, int]:
    made = [(text, vague, attributes) for text, attributes in goals if (vague := underspecified(text, attributes))]
    return {
        "goals": len(goals),
        "underspecified": len(made),
        "attribute left": sum(any(holds(vague, each) for each in attributes) for _, vague, attributes in made),
        "price lost": sum(text.partition(PRICE)[2] != vague.partition(PRICE)[2] for text, vague, _ in made),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with human_goals.json and the 1,000 products' two files")
    folder = parser.parse_args().data
    attributes = folder / "items_ins_v2_1000.json"
    print("generated", json.dumps(figures([(wish.text, wish.attributes) for wish in read_wishes(attributes, 0)])))
    products = json.loads(attributes.read_bytes()).values()
    # People's goals are published without their attributes, so those of the products are sought in them.
    known = sorted({attribute for each in products for attribute in each["attributes"]})
    written = json.loads((folder / "human_goals.json").read_bytes())
    goals = [(f"{text}{PRICE}40.00 dollars", [each for each in known if each in text]) for text in written]
    print("written", json.dumps(figures(goals)))


if __name__ == "__main__":
    main()
