"""The ways in which a release reaches those who subscribe to it. Each can be repeated without harm."""

from medallion_lab.errors import MedallionError


class SubscriberError(MedallionError):
    """Its message holds no secret."""
