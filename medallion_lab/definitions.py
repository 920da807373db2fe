"""The code location of `medallion up` and `dg dev`.

It serves the product that MEDALLION_PRODUCT names, else the one in the current folder, else the lab.
"""

import os
from pathlib import Path

from medallion_lab.cli.lab import served_product
from medallion_lab.cli.options import is_lab, settings_for
from medallion_lab.defs import build_definitions
from medallion_lab.defs.executor import in_process
from medallion_lab.stack.services import PRODUCT_VARIABLE

_named = os.environ.get(PRODUCT_VARIABLE)
_product = served_product(Path(_named).expanduser() if _named else None)
# Sensors and runs inherit these. The lab's home is not the one that its folder would suggest.
os.environ[PRODUCT_VARIABLE] = str(_product.file)
os.environ["MEDALLION_HOME"] = str(settings_for(_product.folder).home)

defs = in_process(build_definitions(_product.file))
if is_lab(_product.folder):
    from medallion_scenarios import jobs

    defs = defs.merge(defs, jobs.definitions(_product.folder))
