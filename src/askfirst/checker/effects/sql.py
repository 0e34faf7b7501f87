"""The effect of SQL, from its parse tree."""

import logging
import re
from typing import TYPE_CHECKING

from askfirst.checker.effects.model import READ, WRITE, Effect, gravest
from askfirst.core import caches

if TYPE_CHECKING:
    from sqlglot import Dialect, exp

_OPENING = re.compile(
    r"(?is)(?:\s|--[^\n]*\n|/\*.*?\*/)*+(?:select\b.*\bfrom|with\b.*\bas|insert\s+(?:or \w+ )?into|update\b.*\bset"
    r"|delete\s+from|(?:create|alter|drop)\s+(?:\w+\s+){0,3}(?:table|database|schema|view|index|user)|truncate|begin"
    r"|explain\s+(?:select|analy)|pragma|merge\s+into)\b"
)
_DIALECTS = ("postgres", "mysql", "tsql")


def is_sql(text: str) -> bool:
    """A parameter called `query` as often holds words to search for."""
    return _OPENING.match(text[:5000]) is not None


@caches.recent(256)
def of_sql(text: str) -> Effect:
    """What no dialect can parse is taken to write."""
    import sqlglot

    # It warns of syntax that it does not know, quoting the statement, which may hold a secret.
    logging.getLogger("sqlglot").setLevel(logging.ERROR)
    for dialect in _dialects():
        try:
            statements = sqlglot.parse(text, read=dialect)
        except (sqlglot.errors.SqlglotError, RecursionError):
            continue
        return gravest((_of_statement(statement) for statement in statements if statement), text)
    return gravest([WRITE], text)


@caches.table()
def _dialects() -> list["Dialect"]:
    from sqlglot import Dialect

    return [Dialect.get_or_raise(name) for name in _DIALECTS]


def _of_statement(statement: "exp.Expr") -> Effect:
    from sqlglot import exp

    if isinstance(statement, exp.Command):
        return READ if statement.name.lower() in ("explain", "show") else WRITE
    if removal := statement.find(exp.Drop, exp.TruncateTable, exp.Delete):
        if removal.args.get("kind") in ("INDEX", "VIEW", "CONSTRAINT", "TRIGGER", "FUNCTION"):
            return WRITE  # no data is lost
        tables = tuple(table.name or table.db for table in statement.find_all(exp.Table))
        is_sweeping = not isinstance(removal, exp.Drop) and _hits_every_row(removal)
        verb = removal.key.removesuffix("table")
        summary = _summary(verb, removal, is_sweeping)
        return Effect("final", verb, "end", summary=summary, targets=tables, is_sweeping=is_sweeping)
    if update := statement.find(exp.Update):
        is_sweeping = _hits_every_row(update) and not statement.find(exp.Merge)
        return Effect("write", "update", summary=_summary("update", update, is_sweeping), is_sweeping=is_sweeping)
    change = statement.find(exp.Insert, exp.Create, exp.Alter, exp.Merge, exp.Grant, exp.Into, exp.Copy)
    return Effect("write", change.key) if change else READ


def _summary(verb: str, change: "exp.Expr", is_sweeping: bool) -> str:
    from sqlglot import exp

    name = next((table.name or table.db for table in change.find_all(exp.Table)), "a column")
    return f"drop {name}" if verb == "drop" else f"{verb} {'every row' if is_sweeping else 'rows'} of {name}"


def _hits_every_row(change: "exp.Expr") -> bool:
    """`WHERE 1 = 1` names no column, and so spares no row."""
    from sqlglot import exp

    where = change.args.get("where")
    return not (where and where.find(exp.Column))
