"""Questions that are answered with a row of radio buttons or checkboxes."""

from collections.abc import Sequence
from html import escape
from typing import ClassVar

from annotation.protocols.questions.base import Question, Shown, Value, WrongAnswer


class Boxes(Question):
    control: ClassVar[str] = "radio"

    @property
    def css_class(self) -> str:
        return "choices"

    def captions(self) -> dict[str, str]:
        """Each choice's markup."""
        raise NotImplementedError

    def read(self, posted: Sequence[str]) -> Value:
        if not posted or posted == [""]:
            return None
        if len(posted) == 1 and posted[0] in self.choices:
            return self.choices[posted[0]]
        raise WrongAnswer("unknown")

    def controls(self, shown: Shown) -> str:
        labels = self.captions()
        if self.control == "radio" and not self.required:
            # A radio button cannot be unticked.
            labels[""] = f'–<span class="unseen"> {shown.no_answer}</span>'
        states = {
            " checked": shown.chosen,
            " data-was": shown.prefill,
            " data-alone": self.exclusive,
        }
        boxes = []
        for value, label in labels.items():
            state = "".join(name for name, values in states.items() if value in values)
            box = f'<input type="{self.control}" name="{self.key}" value="{escape(value)}"{state}>'
            boxes.append(f"<label>{box}<span>{label}</span></label>")
        return f'<div class="{self.css_class}">{"".join(boxes)}</div>'
