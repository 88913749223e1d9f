"""Every address, asked for by people who must learn nothing of a study and change nothing in it."""

import re
from collections import Counter
from itertools import product

import pytest
from django.apps import apps
from django.db import connection, transaction
from django.test import Client
from django.urls import get_resolver

from partwise.accounts import first
from tests.annotators import Annotator
from tests.deployment.world import populate

PARAMETER = re.compile(r"\(\?P<(\w+)>[^)]*\)|<(?:\w+:)?(\w+)>")
# What fills a parameter, by the word before it. A new kind of address needs a line here.
FILLINGS = {
    "studies": lambda world: world.study.slug,
    "lab": lambda world: world.lab.slug,
    "team": lambda world: world.member.pk,
    "rounds": lambda world: world.round.pk,
    "rounds number": lambda world: world.round.number,
    "s": lambda world: world.round.token,
    "events": lambda world: world.hook.workspace,
    "submissions": lambda world: world.submission.pk,
    "payouts": lambda world: world.payout.pk,
    "imports": lambda world: world.corpus.imports.get().pk,
    "assignments|review": lambda world: world.assignment.pk,
    "annotators": lambda world: world.assignment.annotator_id,
    "corpora|corpus": lambda world: world.corpus.pk,
    "texts|text|progressions|review text_pk": lambda world: world.text.pk,
    "datasets|data": lambda world: world.dataset.pk,
    "reports|report": lambda world: world.report.pk,
    "runs|training": lambda world: world.run.pk,
    "predictions": lambda world: world.prediction.pk,
    "jobs": lambda world: world.job.pk,
    "user": lambda world: world.user.pk,
    "export|download": lambda world: "csv",
    "report ending": lambda world: "json",
    "admin app_label": lambda world: "corpora",
    "admin url": lambda world: f"studies/{world.study.slug}",
    "setup": lambda world: first.token(),
    # The token is itself the proof, so nobody is given a real one.
    "a": lambda world: world.assignment.token[:-1],
    "t": lambda world: world.member.token[:-1],
}
FILL = {key: fill for keys, fill in FILLINGS.items() for key in keys.split("|")}
# What anyone may open.
PUBLIC = re.compile(r"/(s/.*|healthz|admin/login/|api/v1/(schema|docs)/)")
# These find nothing even for the owner: by design, or because the run has no model and Prolific no token.
ABSENT = re.compile(r"/([at]/.*|admin/setup/.*|admin/auth/.*|.*/model\.zip)")


def patterns(entries=None, prefix="/"):
    for entry in get_resolver().url_patterns if entries is None else entries:
        route = prefix + re.sub(r"^\^|\$$", "", str(entry.pattern)).replace("\\.", ".")
        yield from patterns(entry.url_patterns, route) if hasattr(entry, "url_patterns") else [route]


def filled(pattern, worlds):
    """The address, with each parameter in turn taken from the next of the `worlds`."""
    worlds = iter(worlds)

    def fill(parameter):
        word = re.findall(r"\w+", PARAMETER.sub("", pattern[: parameter.start()]))[-1]
        if word == "studies" and "/team/" in pattern:
            word = "lab"
        filling = FILL.get(f"{word} {parameter[1] or parameter[2]}") or FILL.get(word)
        assert filling, f"FILLINGS does not say how to fill {parameter[0]} in {pattern}"
        return str(filling(next(worlds)))

    address = PARAMETER.sub(fill, pattern)
    assert re.fullmatch(r"[\w/.-]+", address), f"{pattern} is more than words and parameters"
    return address


def all_rows():
    models = apps.get_models(include_auto_created=True)
    return {(model, row[model._meta.pk.attname]): row for model in models for row in model._base_manager.values()}


@pytest.fixture
def hidden(db):
    before = all_rows()
    world = populate("hidden")
    world.rows = {key: row for key, row in all_rows().items() if key not in before}
    assignments = world.study.assignments.values_list("token", "annotator__pseudonym")
    world.secrets = [world.round.token, world.round.codes["done"], *(each for pair in assignments for each in pair)]
    world.secrets.append(world.member.token)
    return world


def changes_to(hidden):
    """Its rows that differ, and new rows that point at it."""
    now = all_rows()
    changed = [key for key, row in hidden.rows.items() if now.get(key) != row]
    for (model, pk), row in now.items():
        links = [(field.related_model, row[field.attname]) for field in model._meta.fields if field.is_relation]
        if (model, pk) not in hidden.rows and any(link in hidden.rows for link in links):
            changed.append((model, pk))
    return changed


def ask(client, method, address, fields, hidden):
    """Returns the status, what the response gave away, and what was changed. The change is undone."""
    statements = []
    with transaction.atomic():
        with connection.execute_wrapper(lambda run, sql, *more: statements.append(sql) or run(sql, *more)):
            as_json = {"content_type": "application/json"} if address.startswith("/api/") and method != "get" else {}
            response = getattr(client, method)(address, fields, **as_json)
            shown = f"{response.headers} {response.getvalue().decode(errors='replace')}"
        wrote = any(sql.lstrip().startswith(("INSERT", "UPDATE", "DELETE", "WITH")) for sql in statements)
        changed = changes_to(hidden) if wrote else []
        transaction.set_rollback(True)
    found = {*re.findall(r"hidden(?:-[a-z]+| (?:words|feedback|history|job|bonus|token))", shown)}
    found |= {secret for secret in hidden.secrets if secret in shown}
    return response.status_code, [each for each in found if each not in f"{address} {fields}"], changed


def attempts(hidden, own):
    """Fields name the study too, and an address of one's own study is tried with rows of the other."""
    named = {"study": hidden.study.slug, "corpus": hidden.corpus.name, "dataset": hidden.dataset.pk, "slug": "new"}
    named |= {"run": hidden.run.pk, "round": hidden.round.pk, "protocol": "dreams", "recipe": "lstm", "reason": "No."}
    named |= {"_selected_action": hidden.text.pk, "action": "cancel", "post": "yes", "confirm": "yes"}
    for pattern in patterns():
        count = len(PARAMETER.findall(pattern))
        addresses = {filled(pattern, [own] * number + [hidden] * count) for number in range(count + 1)}
        methods = [("get", {}), ("get", named), ("post", named)]
        methods += [("patch", named), ("delete", {})] * (pattern.startswith("/api/") and count > 0)
        if pattern.endswith("/schema/"):  # It is slow to build.
            methods = [("get", {}), ("post", named)]
        for address, (method, fields) in product(sorted(addresses), methods):
            yield method, address, fields, address == filled(pattern, [own] * count)


@pytest.mark.parametrize("visitor", ["anonymous", "annotator", "researcher"])
def test_no_address_shows_or_changes_another_study(hidden, visitor):
    own, client, problems = populate("own"), Client(raise_request_exception=False), []
    if visitor == "annotator":
        assert Annotator(hidden.round.entry_url, client).start().page.kind == "rate"
        hidden.rows |= {key: all_rows()[key] for key in changes_to(hidden)}
    for method, address, fields, harmless in attempts(hidden, own if visitor == "researcher" else hidden):
        if visitor == "researcher" and "_auth_user_id" not in client.session:
            client.force_login(own.user)
        status, leaked, changed = ask(client, method, address, fields, hidden)
        allowed = PUBLIC.fullmatch(address) or (visitor == "researcher" and harmless)
        if leaked or changed or status >= 500 or (status < 300 and not allowed):
            problems.append(f"{method} {address}: {status} {leaked} {changed}")
    assert not problems, "\n".join(problems)


def test_the_same_walk_finds_everything_for_the_owner(hidden, client):
    client.force_login(hidden.user)
    found, missing = Counter(), []
    for address in [filled(pattern, [hidden] * 9) for pattern in patterns()]:
        status, shown, _ = ask(client, "get", address, {}, hidden)
        found.update(shown)
        missing += [address] * (status == 404 and not ABSENT.fullmatch(address))
    assert not missing
    assert {
        "hidden words",
        "hidden-person",
        "hidden-member",
        "hidden feedback",
        "hidden job",
        hidden.round.token,
    } <= set(found)
    assert ask(client, "post", f"/api/v1/rounds/{hidden.round.pk}/pause/", {}, hidden)[2]


def test_an_unknown_kind_of_address_fails_the_walk():
    with pytest.raises(AssertionError, match="how to fill"):
        filled("/admin/gadgets/<int:pk>/", [None])
