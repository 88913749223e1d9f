from django.http import HttpRequest, HttpResponse

from annotation.admin.pages import study_page, study_view
from annotation.models import Study


@study_view
def overview(request: HttpRequest, study: Study) -> HttpResponse:
    return study_page(request, study, "annotation/admin/study_base.html", "Rounds", "rounds")
