"""A sweep is a test that tries every allocation, length or offset. That is slow, so by default it tries only some."""
import os
import random

EXHAUSTIVE = bool(os.environ.get("PERFSQL_EXHAUSTIVE"))  # every sweep tries all its cases
WHOLE = EXHAUSTIVE or bool(os.environ.get("PERFSQL_SWEEPS"))  # so does each sweep not marked long_sweep


def size(whole, quick):
    return whole if WHOLE else quick


def some(cases, count):
    """All cases in a whole sweep, and otherwise a seeded choice of `count`, in their order."""
    cases = list(cases)
    if WHOLE or len(cases) <= count:
        return cases
    return [cases[index] for index in sorted(random.Random(1).sample(range(len(cases)), count))]
