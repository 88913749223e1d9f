import random
from datetime import timedelta

import pytest
from django.db import IntegrityError
from django.forms.models import model_to_dict
from django.utils import timezone

from partwise.jobs.models import Job
from partwise.prepared import Argument, Query, insert, prepared
from partwise.statements import IF_CHANGED, Statement, write_both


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


@pytest.mark.parametrize(("attempts", "titles"), [(0, ["Moved", "Second"]), (1, ["First"])])
def test_the_second_of_two_writes_happens_only_with_the_first(db, attempts, titles):
    first, second = insert(Job(title="First")), insert(Job(title="First", attempts=5))
    move = Statement("UPDATE jobs_job SET title = %s WHERE id = %s AND attempts = %s", ("Moved", first.pk, attempts))
    then = Statement(f"UPDATE jobs_job SET title = %s WHERE id = %s AND {IF_CHANGED}", ("Second", second.pk))
    assert write_both(move, then) == (attempts == 0)
    assert sorted(set(Job.objects.values_list("title", flat=True))) == titles


def test_the_first_of_two_writes_is_undone_if_the_second_fails(transactional_db):
    first, second = insert(Job(title="First")), insert(Job(title="First"))
    move = Statement("UPDATE jobs_job SET title = %s WHERE id = %s", ("Moved", first.pk))
    with pytest.raises(IntegrityError):
        write_both(move, Statement(f"UPDATE jobs_job SET title = NULL WHERE id = %s AND {IF_CHANGED}", (second.pk,)))
    assert Job.objects.filter(title="First").count() == 2
