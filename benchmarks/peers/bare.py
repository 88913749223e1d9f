"""The ceiling: a Django view with no middleware and no validation, which reads one row and durably writes one."""

import json
import os

import environ
import material
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection, models
from django.http import HttpResponse
from django.urls import path
from django.utils.html import format_html

database = environ.Env.db_url_config(os.environ["DATABASE_URL"]) | {"CONN_MAX_AGE": None}
if "sqlite" in database["ENGINE"]:
    database["OPTIONS"] = {"init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL;", "timeout": 30}
settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["127.0.0.1"], DATABASES={"default": database})
application = get_wsgi_application()


class Row(models.Model):
    content = models.TextField()

    class Meta:
        app_label = "bare"

    def __str__(self):
        return self.content


def step(request, number):
    if request.method == "POST":
        Row.objects.create(content=json.dumps(request.POST.dict()))
    return HttpResponse(format_html("<p>{}</p><form></form>", Row.objects.get(pk=number)))


urlpatterns = [path("<int:number>", step)]

if __name__ == "__main__":
    with connection.schema_editor() as editor:
        editor.create_model(Row)
    Row.objects.bulk_create(Row(content=text) for batch in material.batches() for text, _ in material.prefixes(batch))
