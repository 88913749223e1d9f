"""Small teams, for the tests of every package."""

from recruiting.team import members
from tests.annotators import Annotator
from tests.factories import make_study, open_first_round

PROTOCOL = """
title: Moods
recruiting: team
confidence: false
feedback: false
checks: {count: 0}
questions: [{key: mood, type: single, label: Mood, options: [glad, sad]}]
"""


def team_round(lengths=(2, 2, 2), settings=(), user=None, **options):
    """A batch for each text."""
    study = make_study(lengths, PROTOCOL, settings, user=user)
    return open_first_round(study, capacity=max(lengths), **options)


def invited(study, *names):
    return [Annotator.at(each.member.link) for each in members.invite(study, names)]


def texts_seen(person):
    return {text for page in person.seen for text, _ in page.markers}
