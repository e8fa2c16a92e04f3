"""Rules as a person would write them."""

from collections.abc import Iterable, Sequence

from structrl.agents.objects.effects import ADD, Effect, attribute_name
from structrl.core.objects import Objects, class_name

Pattern = tuple[int, int]  # the terms that matter, and their values


def effect_text(objects: Objects, kind: int, effect: Effect) -> str:
    parts = []
    for attribute, operation, operand in effect:
        name = attribute_name(objects, kind, attribute)
        if kind == len(objects.classes):
            parts += [f"{objects.classes[new](*values)} appears" for new, values in operand]
        elif attribute == len(objects.classes[kind]._fields):
            parts.append(f"{class_name(objects.classes[kind])} vanishes")
        elif operation != ADD:
            parts.append(f"{name} = {operand!r}")
        elif operand is True:
            parts.append(f"{name} flips")
        else:
            parts.append(f"{name} {'+' if operand > 0 else '-'}= {abs(operand):g}")
    return ", ".join(parts)


def condition_text(patterns: Sequence[Pattern], names: Sequence[str]) -> str:
    """Any of `patterns`, as "if ..." or "unless ..."; empty if it always holds."""
    if any(care == 0 for care, _ in patterns):
        return ""
    terms = [[i for i in range(len(names)) if care >> i & 1] for care, _ in patterns]
    if all(values == 0 for _, values in patterns):
        if len(patterns) == 1:
            return "unless " + " or ".join(names[i] for i in terms[0])
        if all(len(each) == 1 for each in terms):
            return "unless " + " and ".join(names[each[0]] for each in terms)
    clauses = []
    for used, (_, values) in zip(terms, patterns, strict=True):
        true = [names[i] for i in used if values >> i & 1]
        clause = " and ".join(true + [f"not {names[i]}" for i in used if not values >> i & 1])
        clauses.append(f"({clause})" if len(patterns) > 1 and len(used) > 1 else clause)
    return "if " + " or ".join(clauses)


def shortest(mask: int, wanted: Iterable[int], others: Sequence[int]) -> list[Pattern]:
    """Short patterns over `mask` that match each of `wanted` and none of `others`."""
    patterns: list[Pattern] = []
    for cell in sorted(wanted):
        if any(cell & care == values for care, values in patterns):
            continue
        care = mask
        for bit in (1 << i for i in reversed(range(mask.bit_length())) if mask >> i & 1):
            if all((cell ^ other) & care & ~bit for other in others):
                care &= ~bit
        patterns.append((care, cell & care))
    return sorted(patterns)


def rule_lines(action: str, rules: Iterable[tuple[str, str, str]], otherwise: str) -> list[str]:
    """From (condition, effect, remark). Effects without a remark share their condition's line."""
    grouped: dict[tuple[str, str], list[str]] = {}
    for condition, effect, remark in rules:
        grouped.setdefault((condition, remark and effect + remark), []).append(effect + remark)
    lines = [", ".join(filter(None, [when, *effects])) for (when, _), effects in grouped.items()]
    return [f"{action}: {line}" for line in lines or [otherwise]]
