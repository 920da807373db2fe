"""Dagster's assets, checks, jobs and sensors, generated from the product. They hold no logic of their own."""

import warnings
from pathlib import Path

from dagster import Definitions

from medallion_lab.contract.load import load_product
from medallion_lab.defs.assets import certification_job, pipeline_assets, pipeline_job, published_assets
from medallion_lab.defs.jobs import VERBS, verb_job
from medallion_lab.defs.retention import nightly
from medallion_lab.defs.sensors import certification_sensor, intake_sensor, subscriber_sensor

__all__ = ["Definitions", "build_definitions"]


def build_definitions(path: Path) -> Definitions:
    product = load_product(path)
    with warnings.catch_warnings(action="ignore"):
        assets = [pipeline_assets(product)]
        jobs = [pipeline_job(product, assets[0])]
        sensors = [intake_sensor(product, jobs[0])]
        if product.gold:
            assets.append(published_assets(product))
            jobs.append(certification_job(product, assets[1]))
            sensors.append(certification_sensor(product, jobs[1]))
        verbs = {form.verb: verb_job(product, form) for form in VERBS}
        sensors += [subscriber_sensor(product, name, verbs["notify"]) for name in product.spec.subscribers]
        schedules = [nightly(product, verbs["prune"])] if product.spec.retention else []
        return Definitions(assets=assets, jobs=[*jobs, *verbs.values()], sensors=sensors, schedules=schedules)
