"""One measured figure, what it is compared with, and its target."""

from dataclasses import dataclass, field, replace
from typing import Any

# How a value relates to the other one, as a template for the figure that says so.
AS_FAST = "{}x as fast"
TIMES = "{}x"
PERCENT = "{} %"
MORE = "{} ms more"

FIGURES = {
    AS_FAST: lambda value, other: other / value,
    TIMES: lambda value, other: value / other,
    PERCENT: lambda value, other: 100 * value / other,
    MORE: lambda value, other: value - other,
}


def number(value: float) -> str:
    """Three significant digits, or all of those before the point."""
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"


@dataclass(frozen=True)
class Row:
    work: str
    value: float
    unit: str = "ms"
    details: dict[str, Any] = field(default_factory=dict)  # further columns; floats are times in ms
    other: str = ""
    other_value: float = 0
    relation: str = ""
    at_least: float | None = None
    at_most: float | None = None

    def versus(self, other: str, other_value: float, relation: str, **target: Any) -> "Row":
        return replace(self, other=other, other_value=other_value, relation=relation, **target)

    @property
    def figure(self) -> float:
        """What the target bounds: the comparison if there is one, or else the value."""
        return FIGURES[self.relation](self.value, self.other_value) if self.relation else self.value

    @property
    def met(self) -> bool | None:
        if self.at_least is not None:
            return self.figure >= self.at_least
        return None if self.at_most is None else self.figure <= self.at_most

    def worded(self, figure: float) -> str:
        return self.relation.format(number(figure)) if self.relation else f"{number(figure)} {self.unit}"

    @property
    def target(self) -> str:
        if self.at_least is not None:
            return f"at least {self.worded(self.at_least)}"
        return "" if self.at_most is None else f"at most {self.worded(self.at_most)}"
