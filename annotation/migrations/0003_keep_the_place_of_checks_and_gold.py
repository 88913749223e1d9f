"""Version 0.1.0 worked out where checks and gold texts stand. People who are halfway must keep those places."""

from collections import defaultdict

import yaml
from django.db import migrations


def layout_for(lengths, gold_lengths, count):
    order = list(range(len(lengths)))
    for index in reversed(range(len(gold_lengths))):
        order.insert(1 + index * len(lengths) // len(gold_lengths), len(lengths) + index)
    real = [place for place, index in enumerate(order) if index < len(lengths)]
    hosts = [place for place in real if lengths[order[place]] > 1] or real
    if len(hosts) > max(1, min(count, 2)):
        hosts = hosts[1:]
    chosen = [hosts[round(n * (len(hosts) - 1) / max(count - 1, 1))] for n in range(count)]
    checks = []
    for place in dict.fromkeys(chosen):
        here, length = chosen.count(place), lengths[order[place]]
        checks += [[place, max(1, length * (n + 1) // (here + 1))] for n in range(here)]
    return {"texts": order, "checks": checks, "gold_is_marked": False}


def store_layouts(apps, schema_editor):
    Assignment, Placement = apps.get_model("annotation", "Assignment"), apps.get_model("annotation", "Placement")
    first_of = dict(Assignment.objects.order_by("-pk").values_list("annotator", "pk"))
    for round_ in apps.get_model("annotation", "Round").objects.exclude(protocol_source=""):
        protocol = yaml.load(round_.protocol_source, yaml.BaseLoader)
        gold_lengths = [len(text["parts"]) for text in protocol.get("gold", [])]
        count = int(float(protocol.get("checks", {}).get("count", 2)))
        lengths = defaultdict(list)
        placed = Placement.objects.filter(batch__round=round_).order_by("position")
        for batch, length in placed.values_list("batch", "text__part_count"):
            lengths[batch].append(length)
        for pk, annotator, batch in Assignment.objects.filter(round=round_).values_list("pk", "annotator", "batch"):
            gold = gold_lengths if first_of[annotator] == pk else []
            Assignment.objects.filter(pk=pk).update(layout=layout_for(lengths[batch], gold, count))


class Migration(migrations.Migration):
    dependencies = [("annotation", "0002_layouts_and_erasures")]
    operations = [migrations.RunPython(store_layouts)]
