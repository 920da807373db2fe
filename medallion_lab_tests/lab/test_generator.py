from datetime import date
from decimal import Decimal

import pandas as pd
import pytest

from medallion_scenarios import generator
from medallion_scenarios.generator import Faults, write_orders

DAY = date(2026, 6, 1)


def read(files):
    names = {theirs: ours for ours, theirs in generator.WEB_NAMES.items()}
    return pd.concat(pd.read_csv(file, dtype=str).rename(columns=names) for file in files)


def content(files):
    return [file.read_bytes() for file in files]


def test_the_seed_decides_the_bytes(tmp_path):
    first = content(write_orders(tmp_path, DAY, 50))
    assert content(write_orders(tmp_path, DAY, 50)) == first
    assert content(write_orders(tmp_path, DAY, 50, seed=1)) != first


@pytest.mark.parametrize("orders", [0, 1, 100, 1001])
def test_a_day_has_as_many_distinct_orders_as_asked_for(tmp_path, monkeypatch, orders):
    monkeypatch.setattr(generator, "CHUNK", 70)
    found = read(write_orders(tmp_path, DAY, orders))
    assert len(found) == found["order_id"].nunique() == orders


def test_faults_hit_exactly_as_many_orders_as_asked_for_across_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(generator, "CHUNK", 70)
    found = read(write_orders(tmp_path, DAY, 1001, Faults(bad_emails=3, short_postal_codes=47)))
    assert (~found["email"].dropna().str.contains("@")).sum() == 3
    assert found["postal_code"].str.len().value_counts().to_dict() == {5: 954, 4: 47}


def test_a_quarter_of_each_price_still_adds_up(tmp_path):
    found = read(write_orders(tmp_path, DAY, 500, Faults(price_factor=0.25)))
    assert (found["amount"].map(Decimal) == found["quantity"].map(int) * found["unit_price"].map(Decimal)).all()


def test_more_faults_than_orders_are_refused(tmp_path):
    with pytest.raises(ValueError, match="too few"):
        write_orders(tmp_path, DAY, 2, Faults(bad_emails=3))
