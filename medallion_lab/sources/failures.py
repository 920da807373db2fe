"""Why a source did not deliver, and whether asking again may help."""

from typing import Literal

from medallion_lab.errors import MedallionError

FailureClass = Literal["transient", "data", "contract", "capacity"]


class SourceError(MedallionError):
    """Its message holds no secret. Only a transient one is retried."""

    def __init__(self, failure_class: FailureClass, message: str) -> None:
        super().__init__(message)
        self.failure_class = failure_class
