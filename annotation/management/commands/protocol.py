from argparse import ArgumentParser

from annotation.protocols.loading import PRESETS, preset
from partwise.commands import PartwiseCommand


class Command(PartwiseCommand):
    help = "Print a preset protocol, to save and edit."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", choices=PRESETS)

    def handle(self, *args: str, **options: str) -> None:
        self.stdout.write(preset(options["name"]))
