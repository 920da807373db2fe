import hashlib
from dataclasses import replace

import pytest

from medallion_lab.defs import forms
from medallion_lab.errors import MedallionError, UsageError
from medallion_lab.sources import bucket as bucket_module
from medallion_lab.stack.ports import LOOPBACK, free_port
from medallion_lab_tests.upkeep.helpers import prune, verify

pytestmark = pytest.mark.xdist_group("cluster")


def archived(shop, bucket):
    """Publish one file. Give its bytes, and their place in the bucket."""
    shop.deliver(1, "A1,@,5")
    assert shop.run() == 0
    content = (shop.folder / "inbox/2026-03-01.csv").read_bytes()
    return content, f"{bucket}/shop/{hashlib.sha256(content).hexdigest()}"


def test_a_delivery_is_in_the_bucket_under_its_hash_and_another_home_reads_it(shop, bucket, store):
    content, place = archived(shop, bucket)
    assert (store.cat(place), len(store.find(bucket))) == (content, 1)
    assert [path.name for path in shop.settings.home.rglob("*") if path.is_file()] == [".gitignore"]
    shop.settings = replace(shop.settings, home=shop.folder / "other")
    assert (shop.do(forms.Reprocess()), shop.total) == (0, 5)


def test_a_backfill_keeps_one_local_copy_at_a_time(shop, bucket, monkeypatch):
    shop.define(orders={"block_above": "60%"})
    for day, lines in enumerate([["A,@,1"], ["B,@,x"], ["C,@,1", "D,@,x"], ["E,@,1", "E,@,2", "F,@,1", "G,@,1"]] * 2):
        shop.deliver(day + 1, *lines)
    present, check = [], bucket_module.check_hash

    def counting(path, *rest):
        present.append(len(list(path.parent.glob("[!.]*"))))
        check(path, *rest)

    monkeypatch.setattr(bucket_module, "check_hash", counting)
    assert shop.run() == 3
    assert len(present) >= 8
    assert set(present) == {1}


def test_a_changed_object_is_never_read(shop, bucket, store):
    content, place = archived(shop, bucket)
    store.pipe_file(place, content.replace(b",5", b",6"))
    with pytest.raises(MedallionError, match=r"copy of inbox/2026-03-01\.csv is damaged"):
        shop.do(forms.Reprocess())
    assert shop.value("select sum(amount) from shop_silver.orders") == 5


def test_what_a_home_archived_earlier_is_found_there_and_named_elsewhere(shop, bucket, store):
    shared = shop.settings
    shop.settings = replace(shared, bronze=None)
    content, place = archived(shop, bucket)
    shop.settings = replace(shared, home=shop.folder / "other")
    with pytest.raises(MedallionError, match=r"(?s)lost inbox/2026-03-01\.csv.*copy bronze/shop/ from the home"):
        shop.do(forms.Reprocess())
    shop.settings = shared
    assert (shop.do(forms.Reprocess()), store.cat(place)) == (0, content)


def test_a_refused_upload_records_no_delivery_and_tells_no_secret(shop, bucket, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "mistyped")
    shop.deliver(1, "A1,@,5")
    assert (shop.run(), shop.value("select count(*) from medallion.deliveries")) == (1, 0)
    assert f"cannot write to Bronze in {bucket}/shop" in shop.said
    assert "mistyped" not in shop.said


def test_a_store_that_is_away_is_a_transient_failure(shop, bucket, monkeypatch):
    archived(shop, bucket)
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{LOOPBACK}:{free_port()}")
    with pytest.raises(MedallionError, match=r"Cannot read inbox/2026-03-01\.csv from Bronze"):
        shop.do(forms.Reprocess())
    assert shop.value("select failure_class from medallion.runs where status = 'failure'") == "transient"


@pytest.mark.parametrize("url", ["s3://me:hunter2@bucket/x", "s3://bucket?secret=hunter2", "/hunter2", "s3://"])
def test_a_wrong_address_is_refused_and_not_quoted(url):
    with pytest.raises(UsageError, match="not of the form s3://bucket/prefix") as refusal:
        bucket_module.checked_address(url)
    assert "hunter2" not in str(refusal.value)


def test_a_login_must_be_given():
    with pytest.raises(UsageError, match="needs AWS_ACCESS_KEY_ID"):
        bucket_module.checked_address("s3://bucket/prefix")


def test_a_bucket_is_pruned_and_verified_as_a_folder_is(shop, bucket, store):
    for amount in (1, 2, 3):
        shop.deliver(1, f"A1,@,{amount}")
        shop.run()
    prune(shop)
    first, _ = store.find(bucket)
    assert verify(shop).differences == []
    store.pipe_file(first, b"other bytes")
    assert ["is damaged" in words for words in verify(shop).differences] == [True]
