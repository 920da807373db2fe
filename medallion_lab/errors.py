"""The failures that reach an operator as a message and an exit code, never as a traceback."""

from medallion_lab.wording import printable


class MedallionError(Exception):
    """A technical failure: the work did not get done."""

    exit_code = 1

    def __str__(self) -> str:
        return printable(super().__str__())


class UsageError(MedallionError):
    """The request makes no sense as it stands; asking again will not help."""

    exit_code = 2


class ProductError(UsageError):
    """The product file is invalid."""


class QualityError(MedallionError):
    """The data does not allow what was asked."""

    exit_code = 3


class UnreadableError(QualityError):
    """A delivery cannot be read as records. The message holds no cell's value."""
