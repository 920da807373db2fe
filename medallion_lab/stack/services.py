"""The services of a stack, as data."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from medallion_lab.contract.model import fingerprint
from medallion_lab.stack import health, monitoring, ports
from medallion_lab.stack.monitoring import ALERTMANAGER_PORT, METRICS_PORT, PROMETHEUS_PORT
from medallion_lab.stack.ports import LOOPBACK

LOCATION = "medallion_lab"
PRODUCT_VARIABLE = "MEDALLION_PRODUCT"
RELOAD_VARIABLE = "MEDALLION_RELOAD_PORT"
CODE = "code"
EXPORTER = "exporter"
EXPORTER_VARIABLES = ("MEDALLION_UI_URL", "MEDALLION_STALE_AFTER_HOURS", "MEDALLION_LOKI_URL", "OPENLINEAGE_URL")
UI_PORT = ports.Setting("MEDALLION_UI_PORT", 3000)
CODE_PORT = ports.Setting("MEDALLION_CODE_PORT", 4000, internal=True)
PORTS = (UI_PORT, CODE_PORT, METRICS_PORT, *filter(monitoring.program, monitoring.PROGRAMS))


@dataclass(frozen=True)
class Layout:
    """Where everything is."""

    product: Path
    home: Path
    ports: Mapping[ports.Setting, int]
    host: str = LOOPBACK
    """The address that the services listen on."""
    code_host: str = LOOPBACK
    """The address at which the others find the code server."""

    @property
    def workspace(self) -> Path:
        return self.home / "dagster" / "workspace.yaml"


@dataclass(frozen=True)
class Service:
    name: str
    command: tuple[str, ...]
    environment: Mapping[str, str] = field(repr=False)  # It may hold a password, which the command must not.
    problem: Callable[[float], str | None]
    """The health check. It is given the time at which the service was started."""
    needs: tuple[str, ...] = ()
    """The services that must be healthy before it starts."""
    port: ports.Setting | None = None
    title: str = ""
    """If it has pages for people, what to call them."""

    def full_environment(self) -> dict[str, str]:
        """Dagster reads its options from variables too, and the caller's are meant for another project."""
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("DAGSTER_")}
        return {**inherited, **self.environment}


def ui_url() -> str:
    """Where people's browsers find Dagster."""
    usual = f"http://{LOOPBACK}:{UI_PORT.fixed()}"
    return (os.environ.get("MEDALLION_UI_URL") or usual).rstrip("/")


def services(layout: Layout, dagster_environment: Mapping[str, str]) -> list[Service]:
    """Each comes after those that it needs."""
    ui, code = layout.ports[UI_PORT], layout.ports[CODE_PORT]
    environment = {
        **dagster_environment,
        PRODUCT_VARIABLE: str(layout.product),
        "MEDALLION_HOME": str(layout.home),
        "no_grpc_proxy": f"{LOOPBACK},{layout.code_host}",
    }
    return [
        Service(
            CODE,
            _python(
                "dagster",
                "code-server",
                "start",
                "--module-name=medallion_lab.definitions",
                f"--location-name={LOCATION}",
                "--use-python-environment-entry-point",
                f"--host={layout.host}",
                f"--port={code}",
            ),
            {**environment, RELOAD_VARIABLE: str(code)},
            lambda _: health.listening(code),
            port=CODE_PORT,
        ),
        Service(
            "webserver",
            _python("dagster_webserver", f"--workspace={layout.workspace}", f"--host={layout.host}", f"--port={ui}"),
            environment,
            lambda _: health.location_loaded(ui),
            needs=(CODE,),
            port=UI_PORT,
            title="Dagster",
        ),
        Service(
            "daemon",
            _python("dagster._daemon", "run", f"--workspace={layout.workspace}", "--log-level=warning"),
            environment,
            lambda started: health.sensors_ticking(ui, started),
            needs=(CODE,),
        ),
        Service(
            EXPORTER,
            _python("medallion_lab.cli", "service", EXPORTER, f"--host={layout.host}"),
            {
                **environment,
                **{setting.variable: str(layout.ports[setting]) for setting in (UI_PORT, METRICS_PORT)},
                # It would inherit them, but `up` restarts it for a change only in what is named here.
                **{name: os.environ.get(name, "") for name in EXPORTER_VARIABLES},
            },
            lambda _: health.answers(layout.ports[METRICS_PORT], "/health"),
            port=METRICS_PORT,
            title="Exporter",
        ),
    ]


def monitors(layout: Layout) -> Iterator[Service]:
    """Those that are installed. They start last, so that a slow start is no outage."""
    needs: tuple[str, ...] = (EXPORTER, "daemon")
    for title, setting, configure, command in (
        ("Alertmanager", ALERTMANAGER_PORT, monitoring.alertmanager_config, monitoring.alertmanager_command),
        ("Prometheus", PROMETHEUS_PORT, monitoring.prometheus_config, monitoring.prometheus_command),
    ):
        if port := layout.ports.get(setting):
            name, config = title.lower(), configure(layout.ports)
            terms = {"MEDALLION_CONFIG": fingerprint(config)}  # So that `up` restarts it for a change.
            yield Service(name, command(layout.home / name, config, port), terms, _ready(port), needs, setting, title)
            needs = (name,)


def _ready(port: int) -> Callable[[float], str | None]:
    return lambda _: health.answers(port, "/-/ready")


def _python(module: str, *arguments: str) -> tuple[str, ...]:
    return (sys.executable, "-P", "-m", module, *arguments)
