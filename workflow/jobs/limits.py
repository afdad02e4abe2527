"""The limits that hold for a whole tree of agents."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from ...base.errors import InvalidParams

DEFAULT_DEPTH = 3
VARIABLES = ("RLM_MAX_DEPTH", "RLM_MAX_CALLS", "RLM_BUDGET", "RLM_TIMEOUT")


class Limits(NamedTuple):
    """What a tree of agents may use, in the order of `VARIABLES`. What is not set is infinite."""

    depth: float
    calls: float
    dollars: float
    seconds: float

    @classmethod
    def asked_in(cls, environment: Mapping[str, str]) -> "Limits":
        depth, calls, dollars, seconds = VARIABLES
        return cls(
            number_in(environment, depth, int, DEFAULT_DEPTH),
            number_in(environment, calls, int),
            number_in(environment, dollars, float),
            number_in(environment, seconds, float),
        )

    def within(self, other: "Limits") -> "Limits":
        return Limits(*map(min, self, other))

    @property
    def variables(self) -> dict[str, str]:
        return {name: f"{value:.15g}" for name, value in zip(VARIABLES, self, strict=True) if value < math.inf}

    def is_spent(self, dollars: float) -> bool:
        # Sums of prices fall a hair short of the round figure that they make.
        return dollars >= self.dollars - 1e-9


def number_in(environment: Mapping[str, str], name: str, kind: type[float], default: float = math.inf) -> float:
    """A limit that is mistyped must not count as no limit."""
    if not (text := environment.get(name, "").strip()):
        return default
    try:
        if 0 <= (number := kind(text)) < 1e15:
            return number
    except ValueError:
        pass
    wanted = "a whole number" if kind is int else "a number"
    raise InvalidParams(f"{name} must be {wanted}, 0 or more, and is {text!r}")
