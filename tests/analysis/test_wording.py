"""Researchers' pages show labels, answers and texts as annotators saw them."""

import re

import pytest

from corpora.readers.files import Source
from results.importing.annotations import import_annotations
from tests.factories import make_corpus, make_study

PROTOCOL = """
title: Needs
questions:
  - {key: needs, type: multiple, label: Their **needs**, required: false, options: {food: "*hot* food", items: things}}
"""
ARABIC = "John Smith ذهب إلى السوق"


@pytest.fixture
def pages(client, member):
    corpus = make_corpus(records=[{"id": "t", "parts": [ARABIC]}], user=member)
    study = make_study(protocol=PROTOCOL, corpus=corpus, user=member)
    text, root = corpus.texts.get(), "/admin/studies/study"
    addresses = {"review": f"/admin/corpora/corpus/{corpus.pk}/review/{text.pk}/", "texts": "/admin/corpora/text/"}
    client.force_login(member)
    found = {name: client.get(address).text for name, address in addresses.items()}
    import_annotations(Source("a.csv", b"text_id,part,annotator,needs\nt,1,ann,food\nt,1,bo,[]"), "study")
    addresses = {
        "list": f"{root}/progressions/",
        "text": f"{root}/progressions/{text.pk}/",
        "assignment": f"{root}/review/{study.assignments.first().pk}/",
    }
    return found | {name: client.get(address).text for name, address in addresses.items()}


def test_no_page_shows_a_labels_markdown(pages):
    assert "Their needs" in pages["text"] and "Their needs" in pages["assignment"]
    assert not any("**needs" in page or "*hot" in page for page in pages.values())


def test_an_option_may_be_keyed_like_a_method_of_a_dictionary(pages):
    assert 'value="items"> things' in pages["text"]


def test_the_chart_of_a_text_tells_none_of_them_from_no_answer(pages):
    assert ">none of them</text>" in pages["text"]


def test_a_right_to_left_text_that_opens_with_a_latin_name_runs_the_right_way_everywhere(pages):
    for name, page in pages.items():
        places = list(re.finditer(f">\\s*{ARABIC}", page))
        assert places, name
        for place in places:
            assert re.findall(r' dir(?:ection)?="(\w+)"', page[: place.start()])[-1] == "rtl", name
