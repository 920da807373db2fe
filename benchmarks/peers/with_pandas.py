"""The benchmark's work with pandas, Great Expectations and COPY: with_pandas.py FOLDER URL"""

import io
import os
import sys
from pathlib import Path

os.environ["GX_ANALYTICS_ENABLED"] = "false"

import great_expectations as gx
import great_expectations.expectations as gxe
import pandas as pd
from common import REQUIRED, archive, store

folder, url = Path(sys.argv[1]), sys.argv[2]
text = pd.concat([pd.read_csv(file, dtype=str, engine="pyarrow") for file in archive(folder)], ignore_index=True)
customers = pd.read_csv(folder / "inbox" / "customers.csv", dtype=str)["customer_id"]

orders = text.assign(
    ordered_at=pd.to_datetime(text["ordered_at"], format="ISO8601", errors="coerce"),
    **{name: pd.to_numeric(text[name], errors="coerce") for name in ("quantity", "unit_price", "amount")},
)
orders["gap"] = (orders["amount"] - orders["quantity"] * orders["unit_price"]).abs()

context = gx.get_context(mode="ephemeral")
context.variables.progress_bars = {"globally": False}
suite = gx.ExpectationSuite(
    name="orders",
    expectations=[
        *(gxe.ExpectColumnValuesToNotBeNull(column=name) for name in REQUIRED),
        gxe.ExpectColumnValuesToBeUnique(column="order_id"),
        gxe.ExpectColumnValuesToBeInSet(column="status", value_set=["paid", "shipped", "cancelled"]),
        gxe.ExpectColumnValuesToBeInSet(column="channel", value_set=["erp", "web"]),
        gxe.ExpectColumnValuesToMatchRegex(column="postal_code", regex=r"^\d{5}$"),
        gxe.ExpectColumnValuesToMatchRegex(column="email", regex=r"^[^@]+@[^@]+$"),
        gxe.ExpectColumnValuesToBeBetween(column="quantity", min_value=1),
        gxe.ExpectColumnValuesToBeBetween(column="amount", min_value=0),
        gxe.ExpectColumnValuesToBeBetween(column="gap", max_value=0.001),
    ],
)
batch = context.data_sources.pandas_default.read_dataframe(orders)
report = batch.validate(suite, result_format={"result_format": "COMPLETE", "return_unexpected_index_query": False})
bad = ~orders["customer_id"].isin(customers)
for result in report.results:
    bad.iloc[result.result["unexpected_index_list"]] = True

store(url, *(io.BytesIO(rows.to_csv(index=False, header=False).encode()) for rows in (text[~bad], text[bad])))
