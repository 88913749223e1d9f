from argparse import ArgumentParser
from functools import partial
from typing import Any

from django.conf import settings

from partwise import demo
from partwise.commands import PartwiseCommand
from partwise.server import prepare_address, serve


class Command(PartwiseCommand):
    help = "Try Partwise on invented texts, in a data folder of its own."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *args: str, **options: Any) -> None:
        prepare_address("127.0.0.1", options["port"])
        links = {name: demo.annotator_link(name) for name in demo.KINDS}
        demo.simulated_study()
        welcome = f"""
The Partwise demo is running. Its texts are invented. Stop it with Ctrl+C.

Be an annotator:
  Dreams          {links["dreams"]}
  Dialogues       {links["dialogues"]}
  Events          {links["events"]}
  A conversation  {links["conversations"]}
  In a team       {demo.team_link()}

Be the researcher:
  Admin      {settings.PARTWISE_URL}/admin/
  A report   {settings.PARTWISE_URL}/admin/studies/{demo.SIMULATED}/report/  (simulated answers)
  Username:  admin
  Password:  {demo.admin_password()}

For commands on the demo's data, set PARTWISE_HOME={settings.PARTWISE_HOME}
"""
        announce = partial(print, welcome, flush=True)
        serve("127.0.0.1", options["port"], worker=True, processes=1, announce=announce)
