import re

from django.contrib.auth.models import User

from corpora.readers.files import Source
from results.adjudication.settling import is_settled
from results.importing.annotations import import_annotations
from tests.factories import make_study

PROTOCOL = """
title: Moods
experiencers: marked
questions: [{key: mood, type: single, label: Mood, options: [glad, sad]}]
"""
WRITER, SISTER, SHORTER = ["1,writer", "2,writer"], ["2,p2:6-15"], ["2,p2:9-15"]


def bring(places, **options):
    lines = [f"{text},{place},ann,glad" for text, some in places.items() for place in some]
    table = "\n".join(["text_id,part,experiencer,annotator,mood", *lines])
    import_annotations(Source("answers.csv", table.encode()), "study", **options)


def test_a_text_is_open_until_every_part_and_person_is_adjudicated(db, client):
    user = User.objects.create_user("ria", is_staff=True)
    study = make_study([2] * 5, PROTOCOL, user=user)
    bring({f"t{number}": WRITER + SISTER for number in range(5)})
    adjudicated = {"t1": WRITER, "t2": WRITER[:1] + SHORTER, "t3": WRITER + SISTER, "t4": WRITER + SHORTER}
    bring(adjudicated, adjudicated=True)
    client.force_login(user)

    def listed(**query):
        page = client.get("/admin/studies/study/progressions/", query).text
        return dict(re.findall(r">(t\d)</a>.*?<td><span[^>]*>([^<]*)", page, re.S))

    still_open = {"t0": "No", "t1": "1 of 2", "t2": "2 of 3"}
    assert listed(open="on") == still_open and listed() == still_open | {"t3": "Yes", "t4": "Yes"}
    assert not is_settled(study)
    bring({"t0": WRITER + SISTER, "t1": SHORTER, "t2": WRITER}, adjudicated=True)
    assert listed(open="on") == {} and is_settled(study)
