"""The date, time and time zone of a conversation. The machine's own clock is never used, so replays agree."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone, tzinfo
from itertools import islice
from zoneinfo import ZoneInfo

from askfirst.checker.lang import ENGLISH
from askfirst.checker.parsing.mentions.days import whole_dates
from askfirst.checker.parsing.passage import Passage, read
from askfirst.core.settings import Settings

_ZONE_NAME = re.compile(r"\b[A-Z][a-z]+/[A-Z][A-Za-z_]+(?:/[A-Z][A-Za-z_]+)?")
_OFFSET = re.compile(r"(?:\b(?:UTC|GMT) ?|T\d\d:\d\d(?::\d\d)?)([-+])(\d\d?)(?::?(\d\d))?\b")


@dataclass(frozen=True)
class Clock:
    today: date | None = None
    minutes: int | None = None
    zone: tzinfo | None = None


def read_clock(prompts: list[Passage], users: list[Passage], results: list[Passage], settings: Settings) -> Clock:
    """What the conversation says comes first, then the settings. `results` are those of tools that tell the time."""
    zone = next(filter(None, map(zone_in, prompts)), ZoneInfo(settings.timezone) if settings.timezone else None)
    for passage in reversed(results):
        if today := next(whole_dates(passage.dates), None):
            return Clock(today, next((time.readings[0] for time in passage.times if time.is_certain), None), zone)
    for passage in (*reversed(prompts), *users[:1]):
        for cue in islice(ENGLISH.cues["clock"].finditer(passage.folded), 200):
            near = read(passage.text[cue.end() : cue.end() + 70], passage.language)
            is_statement = passage in prompts or ENGLISH.cues["clock_after"].match(near.folded)
            if is_statement and (today := next(whole_dates(near.dates), None)):
                return Clock(today, next((min(time.readings) for time in near.times if time.is_certain), None), zone)
    now = settings.now
    if not isinstance(now, datetime):
        return Clock(now, None, zone)
    if zone and now.tzinfo:
        with suppress(OverflowError):
            now = now.astimezone(zone)
    return Clock(now.date(), now.hour * 60 + now.minute, zone or now.tzinfo)


def zone_in(passage: Passage) -> tzinfo | None:
    """A zone given by its IANA name or as an offset."""
    for name in _ZONE_NAME.findall(passage.text)[:20]:
        with suppress(KeyError, ValueError, OSError):
            return ZoneInfo(name)
    if (offset := _OFFSET.search(passage.text)) and int(offset[2]) < 15:
        return timezone(int(f"{offset[1]}1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
    return None
