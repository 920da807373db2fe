"""A finding's next step for someone who has the UI and no shell, in Markdown. Each job links to its form, filled in."""

import re
from urllib.parse import quote

import yaml

from medallion_lab.contract.model import Product
from medallion_lab.contract.rules import Builtin
from medallion_lab.defs.keys import STEP, asset_key, is_partitioned, job_name
from medallion_lab.defs.markdown import plain
from medallion_lab.pipeline.findings import Finding

UNSIGNED = {"reason": "", "by": ""}
SIGN = "`reason` and `by`"


def job_link(product: Product, verb: str, **fields: object) -> str:
    """`/guess` finds a job in whichever code location has it."""
    name = job_name(product, verb)
    config = yaml.safe_dump({"ops": {STEP: {"config": fields}}}, sort_keys=False, allow_unicode=True)
    return f"[{plain(name)}](/guess/{name}/playground{f'/setup?config={quote(config)}' if fields else ''})"


def next_step(product: Product, finding: Finding) -> str:
    """The commands that the finding names decide which jobs apply."""
    verbs = re.findall(r"\bmedallion (\w+)", finding.next_step)
    place = {"dataset": finding.dataset, "partition": finding.partition}
    if "quarantine" in verbs:
        return _on_records(product, finding)
    if "withdraw" in verbs:
        withdraw = job_link(product, "withdraw", dataset=finding.dataset, file="", **UNSIGNED)
        return (
            "Have the file sent again: a sensor takes it from the inbox.\n\n"
            f"Or give it up: launch {withdraw} with its name as `file`, and {SIGN}."
        )
    if "approve" in verbs:
        return (
            "If the data is wrong, have it sent again: a sensor takes it from the inbox.\n\n"
            f"If it is right, launch {job_link(product, 'approve', **UNSIGNED)} with {SIGN}."
        )
    words = plain(re.split(r"\s+medallion ", finding.next_step)[0])
    if "waive" in verbs:
        return f"{words} launch {job_link(product, 'waive', **place, rule=finding.rule, **UNSIGNED)} with {SIGN}."
    if not finding.blocks:
        return f"Nothing is held back. Tell {plain(finding.owner)}, so that it is mended at its source."
    return f"{words} launch {job_link(product, verbs[-1])}." if verbs else words


def _on_records(product: Product, finding: Finding) -> str:
    dataset = product.datasets[finding.dataset]
    rule = dataset.rules[finding.rule]
    if rule.kind == "references":
        parent = plain(rule.parent[0])
        return (
            f"These records enter by themselves once {parent} has their parent. "
            f"Have it sent, or follow the failed check of {parent} if that has set it aside."
        )
    place = {"dataset": dataset.name, "partition": finding.partition}
    # Records fail rules of their own; they are not the offenders of a limit on their number.
    records = place if rule.name == Builtin.BLOCK_ABOVE else {**place, "rule": rule.name}
    fix = job_link(product, "fix", **records, where="", set={}, set_sql={}, **UNSIGNED)
    page = "/".join(("/assets", *asset_key(product, "silver", dataset.name).path))
    silver = f"[{plain(dataset.name)}]({page})"
    if is_partitioned(dataset):
        silver = f"[the partition {finding.partition}]({page}?view=partitions&partition={finding.partition})"
    others = f"give the records up with {job_link(product, 'discard', **records, where='', **UNSIGNED)}"
    if finding.blocks:
        waive = job_link(product, "waive", **place, rule=rule.name, **UNSIGNED)
        others += f", or let the sound ones in with {waive}"
    return (
        f"1. See the records: launch {job_link(product, 'quarantine', **place)}.\n"
        f"2. Correct them: launch {fix} with {SIGN}, and `set: {{column: text}}` or `set_sql: {{column: SQL}}`.\n"
        f"3. Replay them: materialize {silver}, or launch {job_link(product, 'replay', **place)}.\n\n"
        f"Or have the file sent again, or {others}."
    )
