import stat

import pytest

from medallion_lab.errors import MedallionError
from medallion_lab.settings import Settings


def test_state_lives_beside_the_product_by_default(tmp_path, monkeypatch):
    monkeypatch.setenv("MEDALLION_DATABASE_URL", "")
    assert Settings.from_env(tmp_path) == Settings(tmp_path / ".medallion", None)


def test_a_relative_home_starts_from_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MEDALLION_HOME", "state")
    assert Settings.from_env(tmp_path / "product").home == tmp_path / "state"


def test_printed_settings_show_no_password(tmp_path):
    assert "hunter2" not in repr(Settings(tmp_path, "postgresql://me:hunter2@localhost/db"))


def test_a_new_home_is_hidden_from_other_users_and_from_git(tmp_path):
    home = Settings(tmp_path / "a" / "b", None).make_home()
    assert stat.S_IMODE(home.stat().st_mode) == 0o700
    assert (home / ".gitignore").read_text() == "*\n"


def test_a_folder_with_the_users_own_files_is_not_hidden_from_git(tmp_path):
    (tmp_path / "product.yaml").touch()
    Settings(tmp_path, None).make_home()
    assert not (tmp_path / ".gitignore").exists()


def test_an_impossible_home_names_the_setting(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(MedallionError, match="MEDALLION_HOME"):
        Settings(tmp_path / "file", None).make_home()
