from partwise.commands import PartwiseCommand
from partwise.jobs.scheduler import keep_schedule


class Command(PartwiseCommand):
    help = "Queue recurring jobs, and those of dead workers, even while no worker does so."

    def handle(self, *args: str, **options: str) -> None:
        keep_schedule()
