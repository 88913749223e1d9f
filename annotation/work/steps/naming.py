"""The step at which an annotator marks who is involved in the newest part."""

from dataclasses import replace

from annotation.work.marking import Markable, Marking
from annotation.work.spans import parse_span, words
from annotation.work.steps.base import Moment, Outcome, Rejected, Simulated, StepKind, Submission

MAX_EXPERIENCERS = 30
# In a form that came from a page without its script. No question can have this key.
UNSCRIPTED = "-unscripted"


class Mark(StepKind):
    def accept(self, at: Moment, submission: Submission) -> Outcome:
        """Add the experiencers that were marked, or with `edit` only keep the ticks so far."""
        form, part = submission.form, markable(at)
        try:
            marking = part.read(form)
        except ValueError:
            raise Rejected({"word": "unknown"}) from None
        if "edit" in form:
            return keep(at, part.edit(marking, "".join(form["edit"])))
        # With no script the list does not follow the ticks, so our guesses are shown first.
        is_unseen = UNSCRIPTED in form and list(marking.words) != list(marking_of(at).words)
        if is_unseen and part.has_neighbours(marking):
            return keep(at, marking)

        added = [part.span(person).key for person in part.people(marking)]
        if marking.subject and at.protocol.subject not in at.present:
            added.insert(0, at.protocol.subject)
        if not at.present and not added:
            raise Rejected({"word": "nobody"}, marking)
        if added and len(at.present) + len(added) > MAX_EXPERIENCERS:
            raise Rejected({"word": "crowd"}, marking)
        text = str(at.step.text)
        marked = [*at.place.marks.get(text, []), *((at.step.part, key) for key in added)]
        marks = {**at.place.marks, text: marked}
        return Outcome(replace(at.place.onwards(), ticked=(), marks=marks))

    def simulate(self, at: Moment, someone: Simulated) -> dict[str, list[str]]:
        """The subject, and sometimes the first part's last word."""
        starts = [str(start) for start, _ in words(at.text.parts[at.step.part - 1])]
        marks_another = at.step.part == 1 and someone.rng.random() < someone.care
        return {"subject": ["1"], "word": starts[-1:] if marks_another else []}


def keep(at: Moment, marking: Marking) -> Outcome:
    return Outcome(replace(at.place, ticked=list(marking)))


def markable(at: Moment) -> Markable:
    return Markable(at.text.parts[at.step.part - 1], at.step.part, map(parse_span, at.present))


def marking_of(at: Moment) -> Marking:
    """What the page shows. The subject starts out ticked in a text's first part."""
    return Marking(*at.place.ticked) if at.place.ticked else Marking(subject=at.step.part == 1)
