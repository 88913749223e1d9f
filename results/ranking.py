"""The order in which `plan --more` takes texts. `settings.OPINION_RANKING` names it."""

from collections.abc import Sequence

from annotation.models import Study
from annotation.planning.opinions import Candidate, fewest_opinions
from results.exports.choices import Export


def most_gain(study: Study, found: Sequence[Candidate]) -> list[Candidate]:
    """By the gain for each part that is paid for. Where that is not known, by fewest opinions."""
    answered = fewest_opinions(study, found)
    coming = {each.text.key: each.coming for each in answered}
    gains = Export(study, labels="raw").opinions().gains(coming)
    with_gains = [each._replace(gain=gains.get(each.text.key)) for each in answered]
    return sorted(with_gains, key=gain_per_part, reverse=True)


def gain_per_part(candidate: Candidate) -> float:
    return (candidate.gain or 0) / candidate.text.work
