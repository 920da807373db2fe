"""The benchmark's work with COPY and dbt-postgres: with_dbt.py FOLDER URL"""

import os
import sys
from contextlib import closing
from pathlib import Path

import psycopg2
from common import archive
from dbt.cli.main import dbtRunner

RAW = """
    create unlogged table raw_customers (customer_id text);
    create unlogged table raw_orders (
        order_id text, customer_id text, ordered_at text, status text, channel text, country text,
        postal_code text, email text, sku text, quantity text, unit_price text, amount text)
"""

folder, url = Path(sys.argv[1]), sys.argv[2]
files = [("raw_customers", folder / "inbox" / "customers.csv"), *(("raw_orders", file) for file in archive(folder))]
with closing(psycopg2.connect(url)) as connection, connection, connection.cursor() as cursor:
    cursor.execute(RAW)
    for table, file in files:
        with file.open("rb") as content:
            cursor.copy_expert(f"copy {table} from stdin (format csv, header)", content, 1 << 20)
    cursor.execute("analyze raw_customers, raw_orders")

project = str(Path(__file__).with_name("dbt"))
os.environ |= {f"BENCH_{key.upper()}": value for key, value in psycopg2.extensions.parse_dsn(url).items()}
# Its parse cache outlives a run, as it would for its users.
places = ["--target-path", str(folder / "dbt"), "--log-path", str(folder / "dbt")]
sys.exit(not dbtRunner().invoke(["run", "--project-dir", project, "--profiles-dir", project, *places]).success)
