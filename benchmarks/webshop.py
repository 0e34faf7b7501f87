"""Tries the underspecifier on WebShop's published goals: does it take something out, and does any attribute stay?"""

import argparse
import json
from pathlib import Path

from askfirst.checker.lang.text import words
from askfirst.evals.benchmarks.webshop import underspecified

PRICE = ", and price lower than 40.00 dollars"


def holds(text: str, attribute: str) -> bool:
    return f" {' '.join(words(attribute))} " in f" {' '.join(words(text))} "


def figures(goals: list[tuple[str, list[str]]]) -> dict[str, int]:
    made = [(vague, attributes) for text, attributes in goals if (vague := underspecified(text + PRICE, attributes))]
    return {
        "goals": len(goals),
        "underspecified": len(made),
        "attribute left": sum(any(holds(vague, each) for each in attributes) for vague, attributes in made),
        "price lost": sum(not vague.endswith(PRICE) for vague, _ in made),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with human_goals.json and items_ins_v2_1000.json")
    folder = parser.parse_args().data
    products = json.loads((folder / "items_ins_v2_1000.json").read_bytes()).values()
    listed = [(each["instruction"], each["instruction_attributes"]) for each in products if each.get("instruction")]
    print("generated", json.dumps(figures(listed)))
    # People's goals are published without their attributes, so those of the products are sought in them.
    known = sorted({attribute for each in products for attribute in each["attributes"]})
    written = json.loads((folder / "human_goals.json").read_bytes())
    print("written", json.dumps(figures([(text, [each for each in known if each in text]) for text in written])))


if __name__ == "__main__":
    main()
