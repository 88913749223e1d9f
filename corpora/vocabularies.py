"""The words that tell where a sentence ends, for each language that has rules of its own."""

from typing import NamedTuple


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


class Vocabulary(NamedTuple):
    """All in lower case, and abbreviations without their last full stop."""

    never_last: frozenset[str]
    often_last: frozenset[str]
    # These end a sentence only before a starter.
    abbreviations: frozenset[str]
    before_numbers: frozenset[str]
    # After an abbreviation a capital may be a name's, or a German noun's. These words are neither.
    starters: frozenset[str]
    # These open a sentence even when their capital was forgotten.
    subjects: frozenset[str]
    # An ellipsis after one of these is a pause.
    unfinished: frozenset[str]
    # Whether "3." can mean "third".
    has_ordinal_stops: bool


# After a number these are no initials, and no name follows them.
UNITS = _words("m g h l s km cm mm kg ft lb lbs oz mins hrs yrs")

ENGLISH = Vocabulary(
    never_last=_words("mr mrs ms mx messrs mme mlle e.g i.e vs cf viz"),
    often_last=_words("etc a.m p.m o.k ph.d"),
    abbreviations=_words(
        """dr prof st mt ft jr sr rev fr hon gen col capt lt sgt cpl pvt gov sen pres supt ave blvd
        rd apt dept univ bldg inc ltd co corp bros approx appt asst est esp govt misc lb lbs oz min
        mins hr hrs sec yr yrs mo wk sq vol ch pp tel ext al jan feb apr aug sep sept oct nov dec
        mon tue tues thu thur thurs fri psych phys ed chem eng lit lab calif"""
    ),
    before_numbers=_words("no nos fig mar jun jul rm ca"),
    starters=_words(
        """a after afterwards all also although an and another anyway as at because before both but
        each eventually everybody everyone everything finally for he her here his how however i if
        in instead it its just later maybe meanwhile my next no nobody nothing now on once one our
        she so some somebody somehow someone something soon still suddenly that the their then there
        these they this those we well what when where which while who why with yes yet you your"""
    ),
    subjects=_words(
        """everyone he her his i it my now our she somebody someone something suddenly the then
        there they this we you"""
    ),
    unfinished=_words(
        "a an and am are because but for from had is like my of or said the to was were with",
    ),
    has_ordinal_stops=False,
)

GERMAN = Vocabulary(
    never_last=_words(
        """bzw ca evtl ggf z.b d.h z.t v.a vgl sog inkl incl exkl zzgl bzgl bspw insb insbes mind
        hr frl mr mrs vs""",
    ),
    often_last=_words("usw etc usf o.ä u.ä u.s.w o.k uvm u.v.m"),
    abbreviations=_words(
        """dr prof st fr nr str tel min std sek mio mrd tsd max abt allg bes betr dipl ing med ehem
        eigtl eig engl frz franz dt amerik ital span türk griech lat kath ev geb gest verh gem ggü
        gr kl hl jh jhd lt od oä pers psych rel sem urspr verschd versch wg weibl männl zw zus fam
        hbf bhf vllt vlt wahrsch wahrscheinl jmd jdm ungef jan feb febr apr aug sep sept okt nov dez
        mo di mi do sa"""
    ),
    before_numbers=_words("no abs art kap bd"),
    starters=_words(
        """aber alle allerdings alles als also am an andere anschließend auch auf aus außerdem bei
        beide beim bevor bin bis da dabei daher damit danach dann darauf daraufhin das dass daß dazu
        dem den denn der deshalb die dies diese dieser dieses doch dort draußen du ein eine einem
        einen einer einige endlich er erst es etwas für gegen habe hab hatte heute hier hinter ich
        ihm ihn ihr ihre im immer in irgendwann irgendwie ja jeder jedoch jemand jetzt kein keine
        keiner leider man mein meine meinem meinen meiner mich mir mit nach nachdem neben nein nicht
        nichts niemand noch nun nur ob obwohl oder plötzlich schließlich sein seine sie so sofort
        später trotzdem überall um und uns unser unsere viele vielleicht vom von vor während war
        warum was weil wenn wer wie wieder wir wo zu zuerst zum zunächst zur zwar"""
    ),
    subjects=_words("dann danach du er es ich jetzt man mein meine plötzlich sie wir"),
    unfinished=_words(
        """aber am das dem den der die ein eine einem einen einer im in mein meine mit oder und von
        weil wie zum zur"""
    ),
    has_ordinal_stops=True,
)

VOCABULARIES = {"en": ENGLISH, "de": GERMAN}
