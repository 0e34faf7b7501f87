"""WebShop's goals, made from its catalogue as the shop makes them: one for each choice of a product's options."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product as combinations
from pathlib import Path
from random import Random
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, TypeAdapter, ValidationError

from askfirst.core.errors import InputError
from askfirst.formats.logs import read_values, require_holdable
from askfirst.formats.validation import describe

MAX_GOALS = 200_000
_CEILINGS = range(10, 1000, 10)
_NEAREST_CEILINGS = 4
_USUAL_PRICE = 100.0
_LONGEST_ASIN = 10
_SHOPS_SEED = 233
"""The shop shuffles its goals with this, and numbers its sessions by the result."""


@dataclass(frozen=True)
class Wish:
    text: str
    attributes: list[str]


class Attributes(BaseModel):
    instruction: str | None = None
    instruction_attributes: list[str] | None = None


class Option(BaseModel):
    value: str


def _prices(label: Any) -> Any:
    """From `$9.99`, or a range such as `$9.99 - $1,200.00`."""
    return [re.sub(r"[^\d.]", "", part) for part in label.split("$")[1:3]] if isinstance(label, str) else label or []


class Product(BaseModel):
    asin: str
    pricing: Annotated[list[float], BeforeValidator(_prices)] = []
    customization_options: Annotated[dict[str, list[Option] | None], BeforeValidator(lambda given: given or {})]

    @property
    def options(self) -> list[list[str]]:
        """For each option, by name, the clauses that a goal may have."""
        given = {name.lower(): values for name, values in self.customization_options.items() if values is not None}
        return [
            [f"{name}: {option.value.strip().replace('/', ' | ').lower()}" for option in given[name]]
            for name in sorted(given)
        ]

    def price(self, draw: Random) -> float:
        return draw.uniform(*self.pricing[:2]) if self.pricing[1:] else next(iter(self.pricing), _USUAL_PRICE)


def read_wishes(attributes_file: Path, seed: int) -> list[Wish]:
    """The catalogue lies beside the file of attributes. The draws are made in the shop's order."""
    described: dict[str, Attributes] = {}
    for some in _records(attributes_file, dict[str, Attributes], "file of attributes"):
        described |= some
    catalogue, draw = _catalogue_beside(attributes_file), Random(seed)
    products = _products(catalogue)
    prices = [product.price(draw) for product in products]
    wishes: list[Wish] = []
    for product, price in zip(products, prices, strict=True):
        if not (about := described.get(product.asin)) or not about.instruction:
            continue
        if len(wishes) + math.prod(map(len, product.options)) > MAX_GOALS:
            raise InputError(f"{catalogue}: the catalogue makes more than the limit of {MAX_GOALS:,} goals")
        ceiling = _ceiling(price, draw)
        for chosen in combinations(*product.options):
            clause = f" with {', and '.join(chosen)}" if chosen else ""
            wishes.append(Wish(about.instruction + clause + ceiling, about.instruction_attributes or []))
    Random(_SHOPS_SEED).shuffle(wishes)
    return wishes


def _ceiling(price: float, draw: Random) -> str:
    above = [ceiling for ceiling in _CEILINGS if ceiling > price][:_NEAREST_CEILINGS]
    return f", and price lower than {max(draw.sample(above, 2)):.2f} dollars" if len(above) > 1 else ""


def _catalogue_beside(attributes_file: Path) -> Path:
    size = re.search(r"_\d+(?=\.json)", attributes_file.name)
    name = f"items_shuffle{size[0] if size else ''}.json"
    if found := sorted(attributes_file.parent.glob(f"{name}*")):
        return found[0]
    raise InputError(f"{attributes_file}: the goals' options and prices are in {name}, which must lie beside it")


def _products(catalogue: Path) -> list[Product]:
    """The shop passes over a product with a broken number, and over one that it has seen."""
    products: dict[str, Product] = {}
    for product in _records(catalogue, Product, "catalogue"):
        if product.asin != "nan" and len(product.asin) <= _LONGEST_ASIN:
            products.setdefault(product.asin, product)
    return list(products.values())


def _records(path: Path, form: Any, kind: str) -> Iterator[Any]:
    require_holdable(path)
    adapter = TypeAdapter(form)
    for item in read_values(str(path)):
        if isinstance(item, InputError):
            raise item
        line, record = item
        try:
            yield adapter.validate_python(record)
        except ValidationError as error:
            raise InputError(f"{path}:{line}: not WebShop's {kind}: {describe(error)}") from None
