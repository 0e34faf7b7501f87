"""Takes a phrase out with the words that lean on it. Where no rule is sure of the grammar, nothing is cut."""

import re

from askfirst.checker.lang.text import stems
from askfirst.synth.phrases import FUNCTION_WORDS
from askfirst.synth.place import ARTICLE, END, ITEM, MARK, NEXT_ITEM, VERB, WORD, Edit, Place, with_article

_CLAUSE_END = re.compile(rf"{END}| (?:in|on|at|for|from|to|with|near|that|please|using|starting)\b")
_JOINT = "(?:,|,? and) "
_STATEMENT = rf"(?i:\b(?:the|my|its|our|their) (?:{WORD} ){{0,3}}{WORD}(?: of the {WORD})? (?:is|are|was|should be) )"
_STATEMENT_BEFORE = re.compile(f"{_STATEMENT}$")
_NEEDS_ITS_OBJECT = re.compile(
    rf"{VERB}|go|fly|live|stay|depart|travel|check|look|search|arrive|return|listen|come|start|pick"
    r"|information|details|more|change|born|due|held|made|set|sent|\w+ed|\w+ing|\w+ly"
)
_BEFORE_A_COMPLEMENT = re.compile(r" (?P<lead>of|for|in|at|on|by|with|over|within|after|using) (?:the )?$")
_ASKS = "is|are|was|what's|calculate|compute|determine|check|retrieve|fetch|me|know"
_LONGEST_SENTENCE = 12


def cut(place: Place) -> Edit | None:
    rules = (_item, _statement, _sentence, _adjunct, _modifier, _apposition, _complement)
    return next((Edit(text) for rule in rules if (text := rule(place))), None)


def _item(place: Place) -> str | None:
    """One of a list: "with a base of □ and a height of □"."""
    if not (found := place.labelled) or found["joint"].endswith("ed "):
        return None
    head, lead = place.before[: found.start("phrase")], (found["lead"] or "").strip()
    if re.search(f"{ITEM}{_JOINT}$", head):
        return _later_item(head, place.after, ITEM)
    if lead not in ("with", "given", "at", "having", "using", "for", "over") or not found.start():
        return None
    if following := NEXT_ITEM.match(place.after):
        return head + with_article(place.after[following.end() :], found["article"])
    head = place.before[: found.start()].rstrip(", ")
    is_optional = (lead == "with" or place.is_number) and _may_end(head) and _CLAUSE_END.match(place.after)
    return head + place.after if is_optional else None


def _later_item(head: str, after: str, item: str) -> str | None:
    """Mends the commas and the "and" of the list that is left."""
    rest = re.sub(f"{_JOINT}$", "", head)
    if head.endswith(", "):
        return rest + re.sub("^, and ", " and ", after) if re.match(_JOINT + item, after) else None
    return re.sub(f"(?<={MARK}), (?={item}$)", " and ", rest) + after if _CLAUSE_END.match(after) else None


def _statement(place: Place) -> str | None:
    """One of several clauses: "The length is □ and the width is □."."""
    if not (found := place.preceded_by(_STATEMENT_BEFORE)):
        return None
    head = place.before[: found.start()]
    if re.search(f"{MARK}{_JOINT}$", head):
        return _later_item(head, place.after, _STATEMENT + MARK) if re.match("[.,?!]|$| and", place.after) else None
    following = re.match(f"{_JOINT}(?={_STATEMENT}|I )", place.after)
    if not following or not re.search(r"(?:^|[.?!] |\b(?:if|where|when|that) )$", head):
        return None
    rest = place.after[following.end() :]
    return head + (rest[0].upper() + rest[1:] if found[0][0].isupper() else rest)


def _sentence(place: Place) -> str | None:
    """A short later sentence that is there only to give this value."""
    opening = re.search(r"(?<=[a-z\ue001-\ue0ff][.?!]) [A-Z][\w ,'’]*$|(?<=[.?!]) $", place.before)
    closing = re.match(r"[\w ,'’]*(?:[.?!]+(?= [A-Z]|$)|$)", place.after)
    if not opening or not closing or len((opening[0] + closing[0]).split()) > _LONGEST_SENTENCE:
        return None
    head, rest, value = place.before[: opening.start()], place.after[closing.end() :], place.value
    lost = stems(opening[0] + closing[0]) & place.topic - value.leaf.topic - stems(head + rest)
    is_only_call = all(part.proposal.index == value.call for part in value.parts[0].batch.slots)
    rest = re.sub(r"^ And (\w)", lambda found: f" {found[1].upper()}", rest)
    return head + rest if is_only_call and stems(head) & place.topic and not lost else None


def _adjunct(place: Place) -> str | None:
    """A place or a time that the sentence can do without: "a hotel in □"."""
    is_when = place.value.kind in ("date", "time")
    is_where = place.value.leaf.mentions("city|location|place|country|region|state|origin|destination")
    if not (is_when or is_where) or place.is_number or (is_when and place.after.startswith(" to ")):
        return None
    found = re.search(f" (?:{'on|at|for' if is_when else 'in|near|from|to'}) (?:the )?$", place.before)
    if not found or not _may_end(head := place.before[: found.start()]) or not _CLAUSE_END.match(place.after):
        return None
    return head + place.after


def _modifier(place: Place) -> str | None:
    found = place.modifier
    if not found or found[1] == "the" or re.match(" (?:type|kind|style|class|size)", place.after):
        return None
    return place.before[: found.start(1)] + (ARTICLE if found[1] in ("a", "an") else found[1]) + place.after


def _apposition(place: Place) -> str | None:
    """A name after its kind: "the film □" becomes "a film"."""
    found = place.labelled
    if not found or found["article"] != "the " or not found["lead"] or place.is_number or place.is_list:
        return None
    is_named = place.phrase.text[0] in "'\"" or place.phrase.text.istitle()
    if not is_named or " " in found["label"] or found["joint"] != " " or place.value.kind in ("date", "time"):
        return None
    return f"{place.before[: found.start('phrase')]}{ARTICLE} {found['label']}{place.after}"


def _complement(place: Place) -> str | None:
    """Any other phrase that a preposition opens: "the factorial of □", "a room for □", "sales in the year □"."""
    labelled, bare = place.labelled, place.preceded_by(_BEFORE_A_COMPLEMENT)
    found = labelled or bare
    if not found or not _CLAUSE_END.match(place.after) or re.match(f",? (?:and|or|to) (?:the )?{MARK}", place.after):
        return None
    head = place.before[: found.start()].rstrip()
    if labelled:
        is_loose = (labelled["lead"] or "").strip() in ("in", "on", "at", "for", "of", "using", "within", "over")
    elif found["lead"] == "of":
        # "The factorial" can stand alone, where "a speed" and "the city" cannot.
        noun = re.search(rf"\b(?:{VERB}|{_ASKS}) the (?:{WORD} ){{0,2}}({WORD})$", head, re.IGNORECASE)
        is_loose = bool(noun and stems(noun[1]) & place.topic and re.match(END, place.after))
    else:
        is_loose = not re.search(rf"(?:{MARK}|\b(?:from|between)\b.*)$", head) or found["lead"] in ("for", "over")
    return head + place.after if is_loose and _may_end(head) else None


def _may_end(head: str) -> bool:
    """Whether a clause is whole without what followed these words."""
    clause = re.split(r"[.?!,] ", head)[-1].lower().split()
    return len(clause) >= 3 and clause[-1] not in FUNCTION_WORDS and not _NEEDS_ITS_OBJECT.fullmatch(clause[-1])
