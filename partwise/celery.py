"""The Celery app. Its one task carries a job's id; the job itself lives in the database."""

from celery import Celery
from django.conf import settings
from django.db import close_old_connections
from django.utils.module_loading import import_string

app = Celery("partwise", fixups=[])
app.conf.update(
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_connection_timeout=2,
    task_default_queue="default",
    task_ignore_result=True,
    # The scheduler sends lost messages again, so no request need wait for a broker that is down.
    task_publish_retry=False,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    # A solo worker fetches only while idle. With a limit of one, a message that could not be
    # acknowledged during an outage of Redis would count against the limit for ever, and the worker
    # would take no more.
    worker_prefetch_multiplier=0,
    worker_redirect_stdouts=False,
)
if settings.REDIS_URL:
    app.conf.broker_url = settings.REDIS_URL
    app.conf.broker_transport_options = {
        "max_retries": 0,
        "socket_connect_timeout": 2,
        "socket_timeout": 5,
    }
else:
    app.conf.broker_url = f"sqla+sqlite:///{settings.BROKER_FILE}"


@app.task(name="partwise.run_job")
def run_job(job_id: int) -> None:
    close_old_connections()
    import_string("partwise.jobs.runner.run")(job_id)
