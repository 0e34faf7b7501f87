"""The user gave a value that this one gets wrong: a unit that was not converted, or a yes for a no."""

from askfirst.checker.model import Claim, Slot


def misread(slot: Slot) -> Claim | None:
    # Where the unit is an argument too, the number needs no converting.
    has_its_unit = slot.matcher.is_amount and any(other.leaf.is_named("units?|scale") for other in slot.siblings)
    if slot.said or not slot.matcher.text or not (said := slot.matcher.misreading()):
        return None
    if has_its_unit:
        return Claim("supported", "the user said so", [said])
    detail = f'it could not be traced to "{said.text[:80]}", as the parameter is described'
    return Claim("wrong", detail, [said], {"misread": 1.0})
