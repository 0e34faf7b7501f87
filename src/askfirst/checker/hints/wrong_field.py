"""A result holds the id, but in another field than the one that the parameter is named for."""

from askfirst.checker.lang.text import fold, stems, words
from askfirst.checker.model import Claim, Slot
from askfirst.checker.reading.tables import is_text, records_in
from askfirst.checker.reading.transcript import Citation


def wrong_field(slot: Slot, found: Citation) -> Claim | None:
    if not (right := _right_field(slot, found)):
        return None
    return Claim(
        "wrong", f"it could not be traced to any result's {slot.leaf.name}", [*right, found], {"other_field": 1.0}
    )


def _right_field(slot: Slot, found: Citation) -> list[Citation]:
    """The id under the parameter's own name in the record that has the value, unless the user spoke of the other."""
    leaf, passage, value = slot.leaf, found.source.passage, fold(slot.matcher.text)
    if leaf.name_words[-1:] != ["id"] or slot.twins or len(passage.find(value)) > 1:
        return []
    for record in records_in(passage.data):
        key = next((key for key, field in record.items() if is_text(field) and value in fold(str(field))), None)
        if key is None:
            continue
        names = (leaf.name_words, *([] if "id" in words(key) else [["id"]]))
        fields = (pair for inner in records_in(record) for pair in inner.items() if inner is record or pair[0] != "id")
        right = next((str(field) for name, field in fields if words(name) in names and is_text(field)), None)
        if right is None or fold(right) == value or words(key) in (leaf.name_words, leaf.name_words[:-1]):
            return []
        # A manager's id may be meant for `user_id`, if it is of the same series.
        is_spoken_of = not slot.transcript.asked.isdisjoint(stems(key) - leaf.name_stems - {"id"})
        if is_spoken_of and (fold(right)[:2] == value[:2] or right.isdigit()):
            return []
        return [Citation(found.source, span) for span in passage.find(right)[:1]]
    return []
