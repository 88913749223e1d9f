from django.contrib.messages.storage.cookie import MessageDecoder, MessageEncoder
from django.db import models
from django.utils import timezone


class Receipt(models.Model):
    """That a form arrived, and what came of it. It holds nothing that was typed, and no page."""

    class State(models.TextChoices):
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    # A keyed digest of who sent what from which page.
    key = models.CharField(max_length=64, primary_key=True)
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING)
    # Where the view redirected to. Blank if it showed a secret instead.
    location = models.TextField(blank=True)
    messages = models.JSONField(null=True, encoder=MessageEncoder, decoder=MessageDecoder)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.key
