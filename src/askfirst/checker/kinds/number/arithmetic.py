"""Whether a number follows from others by a sum, a product or a percentage."""

from itertools import combinations, permutations

from askfirst.checker.parsing.mentions.numbers import Quantity
from askfirst.checker.parsing.transcript import Citation

Operand = tuple[float, Citation]


def computed(number: float, operands: list[Operand]) -> list[Citation] | None:
    def is_result(value: float) -> bool:
        return value != 0 and abs(abs(value) - abs(number)) <= (0.006 if number % 1 else 1e-6)

    for (a, first), (b, second) in permutations(operands, 2):
        results = [a + b, a - b]
        if a != 1 and b not in (0, 1):
            results += [a * b, a / b]
        if isinstance(second.span, Quantity) and second.span.unit == "percent":
            share = second.span.readings[0] / 100
            results = [a * share, a * (1 + share), a * (1 - share)]
        if any(map(is_result, results)):
            return [first, second]
    for size in range(3, min(len(operands), 5) + 1):
        for group in combinations(operands, size):
            values = [value for value, _ in group]
            mixed = [a * b + c * sign for a, b, c in permutations(values) for sign in (1, -1)] if size == 3 else []
            if is_result(sum(values)) or (abs(number) > 30 and any(map(is_result, mixed))):
                return [citation for _, citation in group]
    return None
