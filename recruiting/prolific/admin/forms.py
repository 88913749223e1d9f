"""The forms of a round's Prolific pages. Their fields are named as the rules' arguments are."""

from django import forms

from partwise.errors import Refused
from recruiting.prolific.paying import bonuses
from recruiting.prolific.study import filters
from recruiting.prolific.study.projects import Project
from recruiting.prolific.study.terms import LONGEST_MINUTES

EXAMPLE_FILTERS = """\
Current country of residence: United Kingdom; United States
First language: English
Approval rate: 90-"""


class NumbersField(forms.RegexField):
    default_error_messages = {"invalid": "Give whole numbers, with commas between."}

    def __init__(self, *, required: bool = True, help_text: str = "") -> None:
        numbers = r"^[\s,]*([0-9]{1,18}([\s,]+|$))*$"
        super().__init__(numbers, required=required, help_text=help_text)

    def clean(self, value: str | None) -> list[int]:
        return [int(number) for number in super().clean(value).replace(",", " ").split()]


class DraftForm(forms.Form):
    project = forms.ChoiceField(label="Project on Prolific")
    minutes = forms.IntegerField(label="Estimated minutes", min_value=1, max_value=LONGEST_MINUTES)
    hourly_rate = forms.FloatField(
        min_value=0, max_value=1000, help_text="The reward follows from these two."
    )
    screening = forms.CharField(
        label="Who may take part",
        required=False,
        max_length=10_000,
        widget=forms.Textarea({"rows": 5, "placeholder": EXAMPLE_FILTERS}),
        help_text="One filter a line, named as on Prolific, with semicolons between its choices. "
        "Empty means everyone.",
    )
    secure = forms.BooleanField(
        label="Use secure study links",
        required=False,
        help_text="Prolific then signs each link, so that arrivals can be checked while its "
        "API is down. Only some workspaces have this.",
    )

    def offer(self, projects: list[Project]) -> None:
        field = self.fields["project"]
        assert isinstance(field, forms.ChoiceField)
        field.choices = [(project.id, project.title) for project in projects]

    def clean_screening(self) -> dict[str, str]:
        try:
            return filters.parse(self.cleaned_data["screening"])
        except Refused as error:
            raise forms.ValidationError(str(error)) from None


class CostForm(forms.Form):
    cost = forms.IntegerField()


class PlacesForm(CostForm):
    total = forms.IntegerField()


class ApprovalForm(forms.Form):
    submissions = NumbersField()
    only_payable = forms.BooleanField(required=False)
    despite_bonus = forms.BooleanField(required=False)


class RulingForm(forms.Form):
    assignment = forms.IntegerField()
    owed = forms.NullBooleanField()


class ExportForm(forms.Form):
    file = forms.FileField(label="Prolific’s export")


class BonusForm(forms.Form):
    purpose = forms.CharField(label="What it is for", max_length=bonuses.LONGEST_PURPOSE)
    amount = forms.DecimalField(
        label="Amount a person",
        required=False,
        min_value=0,
        max_value=bonuses.LARGEST // 100,
        decimal_places=2,
    )
    assignments = NumbersField(
        required=False, help_text="Their numbers. Empty means all who are paid for finishing."
    )

    def clean_amount(self) -> int | None:
        """It is typed in pounds or dollars, and the rules take pence or cents."""
        amount = self.cleaned_data["amount"]
        return None if amount is None else int(amount * 100)


class MessageForm(forms.Form):
    message = forms.CharField()
    category = forms.CharField(required=False)
