"""Prometheus and Alertmanager, where they are installed, on loopback versions of the files that Compose uses."""

import os
import shutil
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

import yaml

from medallion_lab.errors import UsageError
from medallion_lab.stack import ports

METRICS_PORT = ports.Setting("MEDALLION_METRICS_PORT", 9464, movable=True)
PROMETHEUS_PORT = ports.Setting("MEDALLION_PROMETHEUS_PORT", 9090, movable=True)
ALERTMANAGER_PORT = ports.Setting("MEDALLION_ALERTMANAGER_PORT", 9093, movable=True)
ROUTES_VARIABLE = "MEDALLION_ALERTMANAGER_CONFIG"
COMPOSE_EXPORTER = "exporter:9464"
# Debian renames Alertmanager's program.
PROGRAMS = {PROMETHEUS_PORT: ("prometheus",), ALERTMANAGER_PORT: ("alertmanager", "prometheus-alertmanager")}

Ports = Mapping[ports.Setting, int]


def shipped() -> Path:
    return Path(str(files("medallion_prometheus")))


def program(setting: ports.Setting) -> str | None:
    return next(filter(None, map(shutil.which, PROGRAMS[setting])), None)


def prometheus_config(chosen: Ports) -> str:
    config = yaml.safe_load((shipped() / "prometheus.yml").read_text())
    config["rule_files"] = [str(shipped() / name) for name in config["rule_files"]]
    config["scrape_configs"][0]["static_configs"] = _targets(chosen[METRICS_PORT])
    alertmanagers = [{"static_configs": _targets(chosen[ALERTMANAGER_PORT])}] if ALERTMANAGER_PORT in chosen else []
    return yaml.safe_dump({**config, "alerting": {"alertmanagers": alertmanagers}})


def alertmanager_config(chosen: Ports) -> str:
    file = Path(os.environ.get(ROUTES_VARIABLE) or shipped() / "alertmanager.yml").expanduser()
    try:
        text = file.read_text(encoding="utf-8")
    except (OSError, UnicodeError) as error:
        raise UsageError(f"{ROUTES_VARIABLE} names {file}, which cannot be read: {error}") from None
    return text.replace(f"//{COMPOSE_EXPORTER}/", f"//{_address(chosen[METRICS_PORT])}/")


def prometheus_command(folder: Path, config: str, port: int) -> tuple[str, ...]:
    return (
        *_command(PROMETHEUS_PORT, folder, config, port),
        f"--storage.tsdb.path={folder / 'data'}",
        f"--web.user-assets={shipped() / 'runbooks'}",
        "--web.cors.origin=none",  # By default, any web page may read it.
    )


def alertmanager_command(folder: Path, config: str, port: int) -> tuple[str, ...]:
    return (
        *_command(ALERTMANAGER_PORT, folder, config, port),
        f"--storage.path={folder / 'data'}",
        "--cluster.listen-address=",  # By default, it listens for peers on every interface.
    )


def _command(setting: ports.Setting, folder: Path, config: str, port: int) -> tuple[str, ...]:
    """Writes the configuration, which may hold a receiver's password."""
    folder.mkdir(mode=0o700, exist_ok=True)
    file = folder / "config.yml"
    file.touch(mode=0o600)
    file.write_text(f"# Written anew at each start.\n{config}", encoding="utf-8")
    return (
        str(program(setting)),
        f"--config.file={file}",
        f"--web.listen-address={_address(port)}",
        f"--web.external-url=http://{_address(port)}",
    )


def _address(port: int) -> str:
    return f"{ports.LOOPBACK}:{port}"


def _targets(port: int) -> list[dict[str, list[str]]]:
    return [{"targets": [_address(port)]}]
