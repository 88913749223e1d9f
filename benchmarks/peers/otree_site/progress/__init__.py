"""The study as an oTree app: a participant does one batch, with a round for each part."""

import material
from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models, widgets

STEPS = [material.prefixes(batch) for batch in material.batches()]
QUESTIONS = ["emotion", *material.APPRAISALS]


class C(BaseConstants):
    NAME_IN_URL = "progress"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = material.CAPACITY


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    emotion = models.StringField(choices=material.EMOTIONS, widget=widgets.RadioSelect)
    for key in material.APPRAISALS:
        locals()[key] = models.IntegerField(choices=list(range(1, 6)), widget=widgets.RadioSelectHorizontal)
    del key


class Rate(Page):
    form_model = "player"
    form_fields = QUESTIONS

    @staticmethod
    def vars_for_template(player):
        text, first = STEPS[player.id_in_subsession - 1][player.round_number - 1]
        if not first:
            previous = player.in_round(player.round_number - 1)
            for key in QUESTIONS:
                setattr(player, key, getattr(previous, key))
        return {"text": text}


page_sequence = [Rate]
