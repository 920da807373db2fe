"""Work on a file in a process of its own, under a cap on memory and on processor time."""

import multiprocessing
import resource
from concurrent.futures import ProcessPoolExecutor

import psutil
import pyarrow as pa

from medallion_lab.contract.load import load_product
from medallion_lab.errors import MedallionError
from medallion_lab.sources.readers import Layout, open_records
from medallion_lab.sources.sheets import read_sheet

MORE_MEMORY, SECONDS = 2**29, 30
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["medallion_lab.contract.load", "medallion_lab.sources.sheets", "pyarrow.parquet"])


def capped(work, path):
    """Give the result, or the message of a refusal. Any other end raises."""
    with ProcessPoolExecutor(1, PROCESSES, _cap) as pool:
        try:
            return pool.submit(work, path).result()
        except MedallionError as error:
            return str(error)


def _cap():
    pa.allocate_buffer(1)  # Arrow reserves a gigabyte at its first use, which the cap would count.
    memory = getattr(psutil.Process().memory_info(), "data", resource.RLIM_INFINITY - MORE_MEMORY) + MORE_MEMORY
    resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))


def as_delivery(path):
    """The numbers of sound and of malformed records."""
    sound = malformed = 0
    for batch in open_records(path, path.name, Layout({"id": "id", "day": "day"})).batches():
        sound += batch["_raw"].null_count
        malformed += batch.num_rows - batch["_raw"].null_count
    return sound, malformed


def as_worksheet(path):
    return len(list(read_sheet(path, "id").rows))


def as_product(path):
    return load_product(path).name
