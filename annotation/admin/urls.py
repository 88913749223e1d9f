from django.urls import include, path

from annotation.admin import (
    annotators,
    assignment,
    disputes,
    invitations,
    plan,
    previewing,
    protocol,
    review,
    rounds,
    studies,
)

study = [
    path("", rounds.overview, name="study"),
    path("rounds/<int:number>/", rounds.round_page, name="study_round"),
    path(
        "rounds/<int:number>/invitations/", invitations.invitations_page, name="study_invitations"
    ),
    path("plan/", plan.plan, name="study_plan"),
    path("plan/more/", plan.plan, {"more": True}, name="study_plan_more"),
    path("plan/discard/", plan.discard, name="study_discard"),
    path("protocol/", protocol.edit, name="study_protocol"),
    path("preview/", previewing.try_out, name="study_preview"),
    path("review/", review.assignments, name="study_review"),
    path("review/<int:pk>/", assignment.assignment_page, name="study_assignment"),
    path("annotators/", annotators.annotators, name="study_annotators"),
    path("annotators/disagreements/", disputes.disputes_page, name="study_disputes"),
    path("annotators/<int:pk>/", annotators.annotator_page, name="study_annotator"),
    path("history/", studies.history_page, name="study_history"),
    path("settings/", studies.settings_page, name="study_settings"),
]
urlpatterns = [
    path("new-study/", studies.new_study, name="new_study"),
    path("studies/<slug:slug>/", include(study)),
]
