from typing import Any

from partwise.commands import PartwiseCommand
from partwise.jobs.scheduler import keep_schedule


class Command(PartwiseCommand):
    help = "Queue recurring jobs, and those of dead workers. Workers do so too; this carries on when they are gone."

    def handle(self, *args: Any, **options: Any) -> None:
        keep_schedule()
