"""Each verb's form in the Launchpad, and the call that it stands for. Commands fill in the same forms."""

from typing import ClassVar

import dagster as dg
from pydantic import Field, ValidationError

from medallion_lab.contract.model import Product
from medallion_lab.contract.spec import RetentionSpec
from medallion_lab.errors import UsageError
from medallion_lab.gate.selection import Selection
from medallion_lab.pipeline import verbs
from medallion_lab.pipeline.certify import approve
from medallion_lab.pipeline.notify import notify
from medallion_lab.pipeline.prune import prune
from medallion_lab.pipeline.rebuild import rebuild
from medallion_lab.pipeline.run import Run
from medallion_lab.warehouse.decisions import Signature


class Form(dg.Config):
    verb: ClassVar[str]
    publishes: ClassVar[bool] = True

    def apply(self, run: Run) -> None:
        raise NotImplementedError


class Decision(Form):
    reason: str = Field(description="Why. It goes on record.")
    by: str = Field(description="Who decides. It goes on record.")

    @property
    def signature(self) -> Signature:
        return Signature(self.by, self.reason)


class Scope(Form):
    dataset: str = Field("", description="Empty for every dataset.")
    partition: str = Field("", description="Such as 2026-06-24; empty for every partition.")


class Records(dg.Config):
    where: str = Field("", description="SQL on the records' original text, such as: postal_code = '7500'")
    partition: str = Field("", description="Only the records of this partition.")
    rule: str = Field("", description="Only the records that failed this rule.")

    @property
    def selection(self) -> Selection:
        return Selection(self.where or None, self.partition or None, self.rule or None)


class OnRecords(Decision, Records):
    publishes: ClassVar[bool] = False
    dataset: str = Field(description="The dataset whose set-aside records are meant.")


class Previewable(OnRecords):
    preview: bool = Field(False, description="Only say, in the log, what a replay would then do. Nothing is recorded.")
    reason: str = Field("", description="Why. It goes on record; only a preview needs none.")
    by: str = Field("", description="Who decides. It goes on record; only a preview needs none.")

    @property
    def signed(self) -> Signature | None:
        return None if self.preview else self.signature


class RunForm(Form):
    """Take what is new, and whatever a changed contract or query affects."""

    verb: ClassVar[str] = "run"

    def apply(self, run: Run) -> None:
        verbs.advance(run, run.product.datasets)


class Replay(Scope):
    """Judge set-aside records again, with their fixes."""

    verb: ClassVar[str] = "replay"

    def apply(self, run: Run) -> None:
        verbs.replay(run, self.dataset or None, self.partition or None)


class Reprocess(Scope):
    """Redo Silver from Bronze."""

    verb: ClassVar[str] = "reprocess"

    def apply(self, run: Run) -> None:
        verbs.reprocess(run, self.dataset or None, self.partition or None)


class Rebuild(Form):
    """Make Silver and Gold again from Bronze and the decisions: after a restore, or a difference that verify found."""

    verb: ClassVar[str] = "rebuild"

    def apply(self, run: Run) -> None:
        rebuild(run)


class Prune(Form):
    """Drop old versions, replaced deliveries and the history of old runs."""

    verb: ClassVar[str] = "prune"
    publishes: ClassVar[bool] = False
    days: int | None = Field(None, description="How many days to keep, in place of the product's retention.")
    versions: int | None = Field(None, description="How many versions to keep, in place of the product's retention.")

    def retention(self, product: Product) -> RetentionSpec:
        stated = (product.spec.retention or RetentionSpec()).model_dump()
        try:
            return RetentionSpec(**stated | self.model_dump(exclude_none=True))
        except ValidationError as error:
            raise UsageError(f"{error.errors()[0]['loc'][0]}: {error.errors()[0]['msg']}.") from None

    def apply(self, run: Run) -> None:
        prune(run, self.retention(run.product))


class Fix(Previewable):
    """Lay corrected values over set-aside records. They count from the next replay."""

    verb: ClassVar[str] = "fix"
    set: dict[str, str] = Field({}, description="The new text by column, such as {postal_code: '75001'}.")
    set_sql: dict[str, str] = Field(
        {}, description="SQL on the original text by column, such as {zip: lpad(zip, 5, '0')}."
    )
    from_file: str = Field("", description="An edited export of the quarantine, relative to the product's folder.")

    def apply(self, run: Run) -> None:
        if not self.from_file:
            verbs.fix(run, self.dataset, self.selection, self.set, self.set_sql, self.signed)
        elif self.set or self.set_sql or self.selection != Selection():
            raise UsageError("A file says itself which records and cells to fix: give no other choice beside it.")
        else:
            verbs.fix_from(run, self.dataset, run.product.folder / self.from_file, self.signed)


class Discard(OnRecords):
    """Give up set-aside records. They stay on record."""

    verb: ClassVar[str] = "discard"

    def apply(self, run: Run) -> None:
        verbs.discard(run, self.dataset, self.selection, self.signature)


class Undo(Previewable):
    """Take back a fix or a discard: the one numbered, else the last on the chosen records, else the last of all."""

    verb: ClassVar[str] = "undo"
    decision: int = Field(0, description="The decision's number, from the history.")

    def apply(self, run: Run) -> None:
        verbs.undo(run, self.dataset, self.decision or None, self.selection, self.signed)


class Withdraw(Decision):
    """Retire a delivery. If it was a redelivery, its predecessor returns."""

    verb: ClassVar[str] = "withdraw"
    dataset: str = Field(description="The dataset that received it.")
    file: str = Field(description="Its name, such as inbox/2026-06-24.csv.")

    def apply(self, run: Run) -> None:
        verbs.withdraw(run, self.dataset, self.file, self.signature)


class Waive(Decision):
    """Lift one rule's block from one partition. The sound records enter, and offenders stay quarantined."""

    verb: ClassVar[str] = "waive"
    dataset: str = Field(description="The blocked dataset.")
    partition: str = Field(description="The blocked partition, such as 2026-06-24.")
    rule: str = Field(description="The rule that blocks it: the name of the failed check.")

    def apply(self, run: Run) -> None:
        verbs.waive(run, self.dataset, self.partition, self.rule, self.signature)


class Approve(Decision):
    """Publish a rejected candidate."""

    verb: ClassVar[str] = "approve"
    candidate: int = Field(0, description="The candidate that you looked at; if a newer one exists, nothing happens.")

    def apply(self, run: Run) -> None:
        approve(run, self.candidate or None, self.signature)


class Rollback(Decision):
    """Serve an earlier version, and publish nothing until resume."""

    verb: ClassVar[str] = "rollback"
    publishes: ClassVar[bool] = False
    to: int | None = Field(None, description="The version to serve; by default, the one before today's.")

    def apply(self, run: Run) -> None:
        verbs.rollback(run, self.to, self.signature)


class Resume(Decision):
    """End a rollback's pin."""

    verb: ClassVar[str] = "resume"

    def apply(self, run: Run) -> None:
        verbs.resume(run, self.signature)


class Notify(Form):
    """Give subscribers the releases that they have not had."""

    verb: ClassVar[str] = "notify"
    publishes: ClassVar[bool] = False
    subscriber: str = Field("", description="Empty for every subscriber.")

    def apply(self, run: Run) -> None:
        notify(run, [self.subscriber] if self.subscriber else run.product.spec.subscribers)
