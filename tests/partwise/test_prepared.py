import random
from datetime import timedelta

from django.forms.models import model_to_dict
from django.utils import timezone

from partwise.jobs.models import Job
from partwise.prepared import Argument, Query, insert, prepared


def jobs_like(title, since, attempts):
    return Job.objects.filter(title=title, created_at__gte=since, attempts__lt=attempts, state="queued").order_by("pk")


def test_rows_are_those_of_the_orm_whatever_the_first_call_asked_for(db):
    rng, now, titles = random.Random(0), timezone.now(), ["", "a", "%s", "it's 100%", "語"]
    for number in range(60):
        made = Job(title=rng.choice(titles), attempts=rng.randrange(4), arguments={"n": [number, None, "é"]})
        made.created_at, made.cancel_requested = now - timedelta(hours=number), rng.random() < 0.5
        assert model_to_dict(Job.objects.get(pk=insert(made).pk)) == model_to_dict(made)
    fields = ("arguments", "created_at", "cancel_requested", "result")
    models, tuples = prepared(jobs_like), prepared(lambda *given: jobs_like(*given).values_list(*fields))
    found = 0
    for _ in range(30):
        given = (rng.choice(titles), now - timedelta(hours=rng.randrange(60)), rng.randrange(5))
        assert list(map(model_to_dict, models(*given))) == list(map(model_to_dict, jobs_like(*given)))
        assert tuples(*given) == list(jobs_like(*given).values_list(*fields))
        found += len(models(*given))
    assert found > 30


def test_an_inserted_row_is_updated_by_the_next_save(db):
    job = insert(Job(title="First"))
    job.title = "Second"
    job.save()
    assert Job.objects.get().title == "Second"


def test_constants_stand_in_the_statement_so_that_an_index_with_a_condition_is_used(db):
    Job.objects.bulk_create([Job(title="it's 100% %s", attempts=1), Job(title="it's 100%", attempts=1)])
    query = Query(Job.objects.filter(title__endswith="'s 100% %s", attempts=Argument(0, int)).values_list("title"))
    assert len(query.arguments) == 1 and query.run([1]) == [("it's 100% %s",)]
