import io
import json
import random
import shutil
import stat
import subprocess
import sys
import threading
import zipfile

import pytest
from django.db import connection

from annotation.models import Answer, Assignment
from partwise.backup.restoring import restore
from partwise.backup.writing import back_up
from partwise.errors import Refused
from tests.annotators import Annotator
from tests.factories import make_study, open_first_round
from tests.services import ROOT, Installation

# An app of its own, with every kind of field and a second migration, stands for whatever is added later.
START = "from partwise import cli, settings; settings.INSTALLED_APPS.append('later'); cli.main()"
FIELDS = """
from django.db import migrations, models

class Migration(migrations.Migration):
    dependencies = [("auth", "0001_initial")]
    operations = [migrations.CreateModel("Thing", [
        ("id", models.BigAutoField(primary_key=True)),
        ("blob", models.BinaryField(null=True)), ("json", models.JSONField(null=True)),
        ("moment", models.DateTimeField(null=True)), ("day", models.DateField(null=True)),
        ("length", models.DurationField(null=True)),
        ("money", models.DecimalField(null=True, max_digits=9, decimal_places=2)),
        ("uuid", models.UUIDField(null=True)), ("address", models.GenericIPAddressField(null=True)),
        ("number", models.FloatField(null=True)), ("flag", models.BooleanField(null=True)),
        ("words", models.TextField(null=True)), ("readers", models.ManyToManyField("auth.User", related_name="+")),
    ])]
"""
RENAME = """
from django.db import migrations, models

class Migration(migrations.Migration):
    dependencies = [("later", "0001_initial")]
    operations = [
        migrations.RenameField("thing", "words", "phrase"),
        migrations.AddField("thing", "copy", models.TextField(null=True)),
        migrations.RunSQL("UPDATE later_thing SET copy = phrase"),
    ]
"""
THING = """
from django.db.migrations.loader import MigrationLoader
Thing = MigrationLoader(None).project_state().apps.get_model("later.Thing")
"""
FILL = r"""
import datetime, decimal, uuid
from django.contrib.auth.models import Permission, User
from django.db.models import JSONField, Value
from partwise.jobs.models import Job
from tests.factories import *
user = User.objects.create_user("researcher")
user.user_permissions.add(Permission.objects.get(codename="pay"))
simulated_study(make_study([4, 5, 6] * 2, user=user), paired=1)
Job.objects.create(title="Pay", user=user)
Thing.objects.create(
    blob=bytes(range(256)), json={"a": [1.0, 0.1, None, "\t\\N 語"]}, day=datetime.date(2027, 2, 28), flag=False,
    moment=datetime.datetime(2027, 1, 2, 3, 4, 5, 678901, datetime.UTC), length=datetime.timedelta(-3, 5, 7),
    money=decimal.Decimal("0.10"), uuid=uuid.UUID(int=7), address="::1", number=float("inf"), words="\\N\t\r\n👩‍🚀",
).readers.add(user.pk)
Thing.objects.create(blob=b"", json=Value(None, JSONField()), number=0.1 + 0.2, words="")
Thing.objects.create(json="null")
Thing.objects.create()
"""
SHOW = """
from django.contrib.auth.models import User
from tests.exported import exported_rows
from annotation.models import Study
fields = "id blob json moment day length money uuid address number flag readers".split()
for row in Thing.objects.order_by("pk").values_list(*fields, WORDS):
    print(ascii([bytes(value) if isinstance(value, memoryview) else value for value in row]))
user = User.objects.get()
print(Thing.objects.filter(json__isnull=True).count(), user.password, user.date_joined)
print(sorted(user.get_all_permissions()), Study.objects.get(members=user).created_at)
print(list(exported_rows(Study.objects.get())))
"""


class Extended(Installation):
    """An installation with the extra app, and one or both of its migrations."""

    def __init__(self, home, migrations, **settings):
        code = home.with_name(f"{home.name}-code")
        (code / "later/migrations").mkdir(parents=True)
        files = {"models": "", "migrations/__init__": "", "migrations/0001_initial": FIELDS, "migrations/0002": RENAME}
        for name, source in list(files.items())[: 2 + migrations]:
            (code / f"later/{name}.py").write_text(source)
        super().__init__(home, PYTHONPATH=f"{code}:{ROOT}", **settings)

    def command(self, *arguments):
        return [sys.executable, "-c", START, *map(str, arguments)]


@pytest.fixture(scope="module")
def source(tmp_path_factory, migrated_home):
    folder = tmp_path_factory.mktemp("source")
    source = Extended(shutil.copytree(migrated_home, folder / "home"), 1)
    source.shown = source.python(THING + FILL + SHOW.replace("WORDS", "'words'"))
    source.file = folder / "backup.zip"
    source.run("backup", source.file)
    return source


def test_a_study_moves_to_postgresql_and_back_through_an_upgrade(source, postgres, tmp_path):
    assert "Decimal('0.10')" in source.shown and source.shown.count("'text_id'") > 30
    moved = Extended(tmp_path / "moved", 2, DATABASE_URL=postgres.new_database())
    moved.run("restore", source.file)
    back = Extended(tmp_path / "back", 2)
    piped = subprocess.run(moved.command("backup", "-"), env=moved.env, capture_output=True, check=True).stdout
    subprocess.run(back.command("restore", "-"), env=back.env, input=piped, check=True)
    # New rows get new ids, and the job that may have paid someone does not run again.
    after = "from partwise.jobs.models import Job; print(Thing.objects.create().pk, Job.objects.get().state)"
    for installation in (moved, back):
        assert installation.python(THING + SHOW.replace("WORDS", "'copy'") + after) == f"{source.shown}\n5 failed"


def test_only_its_owner_can_read_a_backup(source):
    assert stat.S_IMODE(source.file.stat().st_mode) == 0o600


def test_a_backup_never_replaces_another_kind_of_file(source):
    database = source.home / "partwise.sqlite3"
    assert "is no backup" in source.run("backup", database, check=False).stderr
    assert database.read_bytes().startswith(b"SQLite")


def made():
    back_up(file := io.BytesIO())
    return file.getvalue()


def rewritten(backup, member, change):
    with zipfile.ZipFile(io.BytesIO(backup)) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        for name in old.namelist():
            data = old.read(name)
            new.writestr(name, json.dumps(change(json.loads(data))) if name == member else data)
    return file


def test_annotators_carry_on_and_the_backup_shows_one_moment(transactional_db):
    annotator = Annotator(open_first_round().entry_url).start()
    annotator.submit()
    before = Answer.objects.count()

    def meanwhile(*progress):
        thread = threading.Thread(target=lambda: (annotator.finish(), connection.close()))
        thread.start()
        thread.join()

    back_up(file := io.BytesIO(), meanwhile)
    assert Assignment.objects.get().status == "finished" and Answer.objects.count() > before
    with zipfile.ZipFile(file) as archive:
        assert len(json.loads(archive.read("tables/annotation_answer.jsonl"))) == before
        assert b'"active"' in archive.read("tables/annotation_assignment.jsonl")


def test_a_restore_never_overwrites_data(transactional_db):
    backup, study = made(), make_study()
    tables = connection.introspection.table_names()
    with pytest.raises(Refused, match="already holds data"):
        restore(io.BytesIO(backup))
    assert study.corpus.texts.count() == 3 and connection.introspection.table_names() == tables


def test_a_file_that_was_cut_short_is_refused(transactional_db):
    backup = made()
    for size in [0, len(backup) - 1, *random.Random(1).sample(range(len(backup)), 50)]:
        with pytest.raises(Refused, match="cut short"):
            restore(io.BytesIO(backup[:size]))


@pytest.mark.parametrize("change", [{"format": 2}, {"migrations": [["annotation", "9999_future"]]}])
def test_a_newer_backup_is_refused(transactional_db, change):
    with pytest.raises(Refused, match="newer version"):
        restore(rewritten(made(), "manifest.json", lambda manifest: manifest | change))


def test_a_restore_that_fails_at_the_end_leaves_nothing(source, tmp_path, request):
    postgres = connection.vendor == "postgresql" and request.getfixturevalue("postgres")
    target = Extended(tmp_path / "home", 1, DATABASE_URL=postgres.new_database() if postgres else "")
    # An answer to a text that does not exist shows only once every table is filled.
    orphaned = rewritten(
        source.file.read_bytes(), "tables/corpora_text.jsonl", lambda rows: [[999, *rows[0][1:]], *rows[1:]]
    )
    (tmp_path / "bad.zip").write_bytes(orphaned.getvalue())
    assert "nothing was restored" in target.run("restore", tmp_path / "bad.zip", check=False).stderr
    assert "[X]" not in target.run("showmigrations", "--skip-checks").stdout
