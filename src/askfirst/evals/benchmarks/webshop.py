"""WebShop, installed or as its catalogue. A goal is underspecified by taking out its attributes and options."""

import random
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from importlib import import_module
from itertools import starmap
from pathlib import Path
from typing import Any

from askfirst.checker.lang.text import stems
from askfirst.core.errors import InputError
from askfirst.evals.games.benchmark import Games, Goal
from askfirst.evals.games.catalogue import Wish, read_wishes
from askfirst.evals.games.player import Game, Scene

_PRICE = re.compile(r",? and price lower than [\d.]+ dollars$")
_LEAD = re.compile(
    r".*?\b(?:(?:look|search|shopp)ing (?:for|to \w+)|(?:need|want|like)(?: to \w+)?|interested in"
    r"|(?:find|get|show|buy|order)(?: me)?)\b",
    re.IGNORECASE,
)
_CLAUSE = re.compile(r"\s(?:with|without|that|which|for|in|made|to|and (?:it|is|has|i))\b|\.(?:\s|$)", re.IGNORECASE)
_ARTICLE = re.compile(r"\s*(?:(?:an?|some|the)\s)?", re.IGNORECASE)
_LOOSE_ENDS = re.compile(r"^(?:[\s,]|and\b)+|(?:[\s,]|\b(?:and|of))+$")


class WebShop(Games):
    def goals(self) -> Iterator[Goal | InputError]:
        folder = Path(self.setup.data)
        if (folder / "web_agent_site").is_dir():
            return _installed_goals(folder, self.setup.seed)
        # Without the shop, its goals can still be judged, though not played.
        path, *_ = self.files("items_ins_v2_1000.json*", "items_ins*.json*")
        return starmap(_goal, enumerate(read_wishes(path, self.setup.seed)))


def underspecified(goal: str, attributes: Iterable[str]) -> str | None:
    """What is left is the kind of product and the price. None where that is all there was, or nothing would be."""
    price = found[0] if (found := _PRICE.search(goal)) else ""
    text = goal.removesuffix(price)
    lead = found[0] if (found := _LEAD.match(text)) else ""
    wanted = text.removeprefix(lead)
    for attribute in sorted(attributes, key=len, reverse=True):
        if parts := re.findall(r"\w+", attribute):
            spelled = r"[\W_]{0,3}".join(map(re.escape, parts))
            wanted = re.sub(rf"(?<!\w){spelled}(?:e?[sd])?(?!\w)", "", wanted, flags=re.IGNORECASE)
    article = found[0] if (found := _ARTICLE.match(wanted)) else ""
    product = " ".join(_LOOSE_ENDS.sub("", _CLAUSE.split(wanted.removeprefix(article))[0]).split())
    product = re.sub(r"(?:\s*,)+", ",", product)
    if article.strip().lower() in ("a", "an"):
        article = "an" if product[:1].lower() in "aeiou" else "a"
    vague = " ".join(filter(None, (lead, article.strip(), product)))
    return vague + price if stems(product) and stems(vague) < stems(text) else None


def _installed_goals(folder: Path, seed: int) -> Iterator[Goal]:
    random.seed(seed)  # the shop draws its prices from the global generator
    try:
        text_env = _text_env(folder)
        server = text_env(observation_mode="text").server
    except Exception as error:  # it needs its own packages, its catalogue, an index and Java
        raise InputError(f"{folder}: WebShop did not start in askfirst's environment: {error!r}") from None
    open_browser = partial(text_env, observation_mode="text", server=server)
    for number, goal in enumerate(server.goals):
        # Named options are in a clause, which goes whole. In goals that people wrote they are a list, and anywhere.
        options = [] if isinstance(goal["goal_options"], dict) else goal["goal_options"]
        wish = Wish(goal["instruction_text"], [*goal["attributes"], *options])
        yield _goal(number, wish, partial(_open, open_browser, number))


def _text_env(folder: Path) -> Any:
    """Loaded apart from its package, which would import selenium for a browser that is not used here."""
    root = folder.resolve()
    sys.path[:0] = [str(root), str(root / "web_agent_site" / "envs")]
    return import_module("web_agent_text_env").WebAgentTextEnv


def _goal(number: int, wish: Wish, open_game: Callable[[], AbstractContextManager[Game]] | None = None) -> Goal:
    """A product has up to hundreds of goals, which share their vague form and so are not independent."""
    vague = underspecified(wish.text, wish.attributes)
    return Goal(f"goal#{number}", wish.text, vague, open_game, cluster=vague or "")


class _Shop:
    def __init__(self, browser: Any, goal: int) -> None:
        self.browser, self.goal = browser, goal

    def start(self) -> Scene:
        return Scene(self.browser.reset(session=self.goal)[0], self._commands())

    def step(self, command: str) -> Scene:
        text, reward, is_over, _ = self.browser.step(command)
        return Scene(text, self._commands(), is_over, is_won=is_over and reward >= 1)

    def _commands(self) -> list[str]:
        offer = self.browser.get_available_actions()
        clicks = [f"click[{name}]" for name in offer["clickables"] if name != "search"]
        return ["search[your own words]"] * offer["has_search_bar"] + clicks


@contextmanager
def _open(open_browser: Callable[[], Any], goal: int) -> Iterator[_Shop]:
    """Each episode has a browser of its own, on the one server."""
    yield _Shop(open_browser(), goal)
