"""What Dagster's daemon does: evaluate the product's sensors, and carry out the runs that they ask for."""

from pathlib import Path

import dagster as dg

from medallion_lab import definitions_for
from medallion_lab.defs import sensors
from medallion_lab.defs.blocked import QUIET
from medallion_lab.defs.instance import open_instance
from medallion_lab.ledger import open_ledger
from medallion_lab.pipeline import demand
from medallion_lab.settings import Settings


def tick():
    """The work of a `Process`. It takes a file as soon as it is there."""
    demand.QUIET_FOR = sensors.QUIET_FOR = 0
    definitions, settings = definitions_for(Path.cwd()), Settings.from_env(Path.cwd())
    with open_ledger(settings) as db, open_instance(db, settings) as instance:
        for sensor in definitions.sensors:
            with dg.build_sensor_context(instance=instance, definitions=definitions) as context:
                requests = sensor.evaluate_tick(context).run_requests
            for request in requests:
                job = definitions.resolve_job_def(sensor.job_name)
                job.execute_in_process(request.run_config | QUIET, instance, tags={"dagster/sensor_name": sensor.name})
