import tracemalloc

from django.contrib.sessions.models import Session

from partwise.bulk import insert_rows


def test_rows_are_inserted_in_flat_memory(db):
    rows = ((str(number), f"{number:4000}", "2027-01-01 00:00:00") for number in range(5000))
    tracemalloc.start()
    insert_rows(Session, ["session_key", "session_data", "expire_date"], rows)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert Session.objects.count() == 5000 and peak < 5_000_000
