import pyarrow as pa

from medallion_lab.sources.readers.cells import SPACES, tidy


def test_every_kind_of_space_is_trimmed_from_either_end():
    for space in SPACES:
        assert tidy(pa.array(["a b", f"{space}c"])).to_pylist() == ["a b", "c"]
        assert tidy(pa.array([f"c{space}", "a b"])).to_pylist() == ["c", "a b"]


def test_a_slice_keeps_its_nulls_and_gains_one_for_each_empty_cell():
    assert tidy(pa.array([" x", "a", None, "", "b"]).slice(1)).to_pylist() == ["a", None, None, "b"]
