import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpora.cleaning import paragraphs, split_header, without_closing_tag
from corpora.splitting import split_sentences


def without_tags(text):
    return without_closing_tag(split_header(text)[1])


# A bar marks each place where the text must split.
CASES = [
    "It rained.| Did it?| It did!",
    "She waved at me.| I waved back.",
    "Ms. Okafor met Dr. Lind and Mr. J. K. Abel at St. Mary's.| They left.",
    "I lived on Elm St.| Then we moved.",
    "It was Tom and I.| Old friends came too.",
    "We bought nails, glue, etc.| Sam paid.",
    "We bought nails, glue, etc. and left.| Some, e.g. Sam, stayed.",
    "I flew to the U.S. in May.| I met a U.S. Army cook.",
    "I said no.| We took bus No. 5 home.",
    "It cost 3.50 at example.com, see.| Fine.",
    "I woke at 5 a.m.| The house was dark.",
    "At 5.30 a.m. I woke up.| We met at 7 p.m. Monday at 10:30.",
    'He said, "Stop. Come back!"| I ran.',
    "She said, “Go. Now.”| So I went.",
    "He said, 'Stop. Don't go.'| I ran.",
    '"Who is there?" I asked.| "Me," he said.',
    '"Who?"| I say, "Nobody."',
    'I wondered "Why?" and left.',
    'He says, "It is open.| I say, "Good."| We go in.| It is warm.',
    '"I fell.| I woke."',
    "I met Tom.| (He is a cook. A good one.)| We ate.",
    "I met a girl (Anna?) I once knew.",
    "It went dark...| I woke up.",
    "It went dark…| Then light.",
    "It was... strange.| I was... I don't know.",
    "I waited . . .| Nobody came.",
    "We won! 🎉🎉| Everyone cheered.",
    "My family came. 👨‍👩‍👧 👍🏽| We ate.",
    "I was happy 😀| Then it rained.",
    "I love 🍕 and beer.",
    "It was fun :)| Then we left.| Sad. :(| The end.",
    "i was at home.| it rained.| why?| no idea",
    "I saw my sister? or a cousin.",
    "I went home.|Then I slept.",
    "1. I fell.| 2. I flew.",
    "The title|\n\nThe dream began.",
    "I fell. ...| Then I flew. !",
    "我在家。|下雨了！",
    "(1) I was in a wood.| (2) Then I was home.| 3) I slept.| b) It rained.",
    "I went to the Admin. office by the Maint. shed.| It was shut.",
    "I met Tom.| he was kind.",
    "We drove at 90 km/h.| People stared.| It was 5 m.| Water came in.| I saw John F. Kennedy.",
]
GERMAN = [
    "Er sah mich.| Am Abend kam sie.| Übrigens regnete es.",
    "(1) Ich war im Wald.| Es war dunkel.| (2) Dann war ich zu Hause.| 3) Alle schliefen.",
    "Ich war im 3. Semester.| Am 1. Mai fuhr ich los.| Ich war 12.| Die anderen waren älter.",
    "Es war am 8.1.95.| Peter kam am 3.5. zu mir.",
    "Es gab z. B. Äpfel bzw. Birnen und ca. 5 Nüsse.| Ich aß u. a. Brot usw.| Hunger hatte ich.",
    "Prof. Müller wohnte in der Hauptstr. und hatte Zimmer Nr. 4.| Er kam.",
    "Sie rief: „Halt. Komm zurück!“| Ich lief.| »Wer da? Sag es!« fragte er.| Niemand kam.",
    '"Wer ist da?", fragte ich.| "Halt!" - doch er fuhr.',
    "Es war ein... Haus.| Überall Kerzen, Sterne,...| Jemand kam.",
    "Ich kaufte Gelatine.|Die war teuer.",
]


@pytest.mark.parametrize("case", CASES)
def test_splits_where_a_reader_would(case):
    assert split_sentences(case.replace("|", "")) == [part.strip() for part in case.split("|")]


@pytest.mark.parametrize("case", GERMAN)
def test_german_splits_where_a_reader_would(case):
    expected = [part.strip() for part in case.split("|")]
    assert split_sentences(case.replace("|", ""), "de") == expected


def test_numbered_items_are_split_in_a_language_without_rules():
    text = "(1) J'étais au bois. Il faisait noir. (2) Puis je rentrais. Tous dormaient."
    assert split_sentences(text, "fr")[1:3] == ["Il faisait noir.", "(2) Puis je rentrais."]


def test_no_header_of_the_german_series_is_left_in_a_report(reference_data):
    with open(reference_data / "dreambank" / "german-f.tsv", encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            header, report = split_header(paragraphs(row["dream"]))
            assert row["n"] in header and "Vp:" not in report


def test_a_long_quotation_is_split_like_other_text():
    assert len(split_sentences('He said, "' + "This goes on and on. " * 30 + 'Done." I left.')) == 32


def test_other_languages_know_their_own_abbreviations():
    assert split_sentences("Es gab z.B. Äpfel. 😀 Dann kam er.", "de-AT") == ["Es gab z.B. Äpfel. 😀", "Dann kam er."]


PIECES = [
    *".!?…\"“”„»«'()[]。,",
    " ",
    " ",
    "\n",
    "\n\n",
    "I",
    "me",
    "Then",
    "Dr",
    "a.m",
    "3",
    "é",
    "😀",
    "\u200d",
    ":)",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join) | st.text(), st.sampled_from(["en", "de", "zh"]))
def test_no_character_is_lost_or_moved(text, language):
    rest = text
    for sentence in split_sentences(text, language):
        assert sentence and sentence == sentence.strip()
        assert rest.lstrip().startswith(sentence)
        rest = rest.lstrip()[len(sentence) :]
    assert not rest.strip()


@pytest.mark.parametrize(
    ("series", "number", "count"), [("b", "1966", 6), ("norms-f", "0373", 6), ("madeline4-postgrad", "0755", 5)]
)
def test_reports_have_as_many_sentences_as_in_the_thesis(reference_data, series, number, count):
    with open(reference_data / "dreambank" / f"{series}.tsv", encoding="utf-8", newline="") as file:
        (report,) = (row["dream"] for row in csv.DictReader(file, delimiter="\t") if row["n"] == number)
    assert len(split_sentences(without_tags(paragraphs(report)))) == count


@pytest.mark.parametrize(
    "text",
    [
        "(2011-04-09 (At sea)) I fell.",
        "[3/14/97] I fell.",
        "(14 March 2020): I fell.",
        "(May 3, 1999) I fell. [BL]",
        "(1957-??-??) I fell.",
        "(1985) I fell.",
        "#K-17 (2001-06-30 (14.2 years)) I fell.",
        "#0042 (F, age 19) (07/06/03) I fell.",
        "[14. März 2020] I fell.",
        "K-17 (2001-06-30) I fell.",
        "Dream #12 (age 9): I fell.",
        "2001-06-30: I fell.",
        "#12 (undated) I fell.",
    ],
)
def test_a_leading_date_and_a_trailing_tag_go(text):
    assert without_tags(text) == "I fell."


@pytest.mark.parametrize(
    "text",
    [
        "(A nap) I fell.",
        "(2000 people watched) I fell.",
        "(Maybe 3 nights ago) I fell.",
        "I fell. [It hurt]",
        "(1) I fell.",
        "#1 fan.",
        "R2 (a robot) fell.",
        "#tbt I fell.",
    ],
)
def test_other_brackets_stay(text):
    assert without_tags(text) == text
