"""Creating a study, its members and its history."""

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect

from annotation import history
from annotation.admin.pages import page_of, showing_refusals, study_page, study_view
from annotation.members import change_members
from annotation.models import Study
from annotation.people import erasure
from annotation.protocols.loading import PRESETS, preset
from annotation.studies import create_study
from corpora.models import Corpus
from partwise.errors import Refused
from partwise.forms.confirming import confirm_leaving
from partwise.forms.stale import MergingForm
from partwise.membership import researcher, visible
from partwise.pages import admin_page

PRESET_OF_KIND = {
    "narrative": "dreams",
    "dialogue": "dialogues",
    "conversation": "conversations",
    "event": "events",
}


class StudyForm(forms.Form):
    slug = forms.CharField(
        label="Name", help_text="Letters, digits and hyphens. Annotators never see it."
    )

    def __init__(self, user: User, data: QueryDict | None, corpus: str | None) -> None:
        super().__init__(data)
        self.studies = visible(Study.objects.order_by("slug"), user)
        self.corpora = visible(Corpus.objects.order_by("-pk"), user)
        self.fields["corpus"] = forms.ModelChoiceField(
            self.corpora, empty_label=None, initial=corpus
        )
        self.fields["protocol"] = forms.ChoiceField(
            choices=self.protocol_choices(),
            required=False,
            help_text="The study gets its own copy, which you can edit.",
        )

    def protocol_choices(self) -> dict[str, str]:
        choices = {"": "The preset that fits the corpus"}
        for name in PRESETS:
            choices[name] = f"Preset: {name}"
        for slug in self.studies.values_list("slug", flat=True):
            choices[f"study:{slug}"] = f"As in the study {slug}"
        return choices

    def protocol_source(self) -> str:
        choice = self.cleaned_data["protocol"] or PRESET_OF_KIND[self.cleaned_data["corpus"].kind]
        if choice in PRESETS:
            return preset(choice)
        return self.studies.get(slug=choice.removeprefix("study:")).protocol_source


@admin.site.admin_view
def new_study(request: HttpRequest) -> HttpResponse:
    posted = request.POST if request.method == "POST" else None
    form = StudyForm(researcher(request), posted, request.GET.get("corpus"))
    if form.is_valid():
        slug, corpus = form.cleaned_data["slug"], form.cleaned_data["corpus"]
        try:
            study = create_study(slug, corpus, form.protocol_source(), researcher(request))
        except Refused as error:
            form.add_error("slug", str(error))
        else:
            return redirect("study", study.slug)
    context = {"form": form, "has_corpus": form.corpora.exists()}
    return admin_page(request, "annotation/admin/new_study.html", "New study", **context)


@study_view
def history_page(request: HttpRequest, study: Study) -> HttpResponse:
    page = page_of(request, history.of_study(study))
    template = "annotation/admin/history.html"
    return study_page(request, study, template, "History", "history", page=page)


class MembersForm(MergingForm, forms.Form):
    members = forms.ModelMultipleChoiceField(
        User.objects.filter(is_staff=True).order_by("username"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )


@study_view
def settings_page(request: HttpRequest, study: Study) -> HttpResponse:
    if "delete" in request.POST:
        with showing_refusals(request):
            erasure.delete_study(study)
            messages.success(request, f"The study {study} is deleted.")
            return redirect("admin:index")
        return redirect(request.path)
    posted = request.POST if "save" in request.POST else None
    form = MembersForm(posted, initial={"members": study.members.all()})
    if form.is_valid():
        confirm_leaving(request, f"the study {study}", form.cleaned_data["members"])
        added, removed = form.ticks("members")
        change_members(study, researcher(request), added=added, removed=removed)
        messages.success(request, "The members are saved.")
        form.say_what_was_kept(request)
        stays = visible(Study.objects.filter(pk=study.pk), request.user).exists()
        return redirect(request.path if stays else "admin:index")
    context = {"form": form, "deletable": erasure.is_unseen(study)}
    template = "annotation/admin/settings.html"
    return study_page(request, study, template, "Settings", "settings", **context)
