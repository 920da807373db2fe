"""Brings a home's services up and takes them down."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from medallion_lab.contract.model import fingerprint
from medallion_lab.errors import MedallionError, UsageError
from medallion_lab.settings import Settings
from medallion_lab.stack import locks, ports, postgres, processes
from medallion_lab.stack.health import Lasting
from medallion_lab.stack.processes import Family
from medallion_lab.stack.services import PORTS, Layout, Service

FOLDER = "stack"
LOCK = "control.lock"
START_SECONDS = 180
RECOVERY_SECONDS = 20
FIRST_OWN_PORT, OWN_PORTS = 20_000, 10_000
POLL_SECONDS = 0.5


@dataclass
class Stack:
    settings: Settings
    folder: Path
    started: list[Family] = field(default_factory=list)

    def lay_out(self, product: Path) -> Layout:
        """A service that is running keeps its port, unless a variable names another."""
        running = [family.record() for family in processes.recorded(self.folder) if family.is_running()]
        for record in running:
            if record["product"] != str(product):
                raise UsageError(
                    f"The stack in {self.settings.home} is serving {record['product']}.\n"
                    "Give this product a MEDALLION_HOME of its own, or first:  medallion down"
                )
        held = {variable: port for record in running for variable, port in record["holds"].items()}
        # So that one which died comes back where the others, and people's browsers, look for it.
        last = {variable: port for record in running for variable, port in record["ports"].items()}
        chosen: dict[ports.Setting, int] = {}
        for setting in PORTS:
            # Dagster knows a code server by its port, so a home keeps to one while it is free.
            own = FIRST_OWN_PORT + int(fingerprint(self.settings.home, setting.variable), 16) % OWN_PORTS
            usual = ports.free_port(own) if setting.internal else setting.default
            port = setting.chosen() or last.get(setting.variable) or usual
            taken = port in chosen.values() or (port != held.get(setting.variable) and ports.free_port(port) != port)
            if taken and setting.movable and not setting.chosen():
                port = ports.free_port()
            elif taken:
                raise MedallionError(
                    f"Port {port} is taken, or not open to you. Nothing was started.\n"
                    f"Choose another:  {setting.variable}={ports.free_port()} medallion up"
                )
            chosen[setting] = port
        return Layout(product, self.settings.home, chosen)

    def clear_dead(self) -> None:
        """What a dead service had started may still hold its port."""
        processes.stop(family for family in processes.recorded(self.folder) if not family.is_running())

    def bring_up(self, layout: Layout, services: Sequence[Service], before_start: Callable[[Service], None]) -> None:
        """Start what is not running as described, and return once all is healthy."""
        processes.stop(self._family(s) for s in services if self._family(s).record().get("terms") != _terms(s))
        running = [service for service in services if self._family(service).is_running()]
        if len(running) == len(services) and self._wait(running, RECOVERY_SECONDS):
            # The one that looks ill need not be the one at fault.
            processes.stop(map(self._family, services))
        for service in services:
            if not self._family(service).is_running():
                self._require([other for other in services if other.name in service.needs])
                before_start(service)
                self._start(layout, service)
        self._require(services)

    def _start(self, layout: Layout, service: Service) -> None:
        family = self._family(service)
        self.started.append(family)
        family.start(
            service.command,
            service.full_environment(),
            terms=_terms(service),
            product=str(layout.product),
            ports={setting.variable: port for setting, port in layout.ports.items()},
            holds={service.port.variable: layout.ports[service.port]} if service.port else {},
        )

    def _require(self, services: Sequence[Service]) -> None:
        if complaint := self._wait(services, START_SECONDS):
            raise MedallionError(complaint)

    def _wait(self, services: Sequence[Service], seconds: float) -> str | None:
        """Say what is wrong if they are not all healthy in time."""
        deadline = time.monotonic() + seconds
        for service in services:
            family = self._family(service)
            while True:
                problem = service.problem(family.record()["started"])
                if dead := [each for each in map(self._family, services) if not each.is_running()]:
                    return _complaint(dead[0], "stopped by itself")
                if not problem:
                    break
                if time.monotonic() > deadline or (isinstance(problem, Lasting) and family in self.started):
                    return _complaint(family, f"is not healthy: {problem}")
                time.sleep(POLL_SECONDS)
        return None

    def _family(self, service: Service) -> Family:
        return Family(self.folder, service.name)


@contextmanager
def starting(settings: Settings) -> Iterator[Stack]:
    """One caller at a time. If the block fails, whatever it started is stopped."""
    stack = Stack(settings, settings.make_home() / FOLDER)
    stack.folder.mkdir(mode=0o700, exist_ok=True)
    with locks.hold(stack.folder / LOCK):
        had_database = postgres.is_running(settings.home)
        try:
            stack.clear_dead()
            yield stack
        except BaseException:
            processes.stop(stack.started)
            if not had_database:
                postgres.stop(settings.home)
            raise


def take_down(home: Path) -> bool:
    """Returns whether anything was running."""
    folder = home / FOLDER
    if not folder.is_dir():
        return postgres.stop(home)
    with locks.hold(folder / LOCK):
        # The database goes last: a sensor would start it again.
        return any([processes.stop(processes.recorded(folder)), postgres.stop(home)])


def _terms(service: Service) -> str:
    return fingerprint(service.command, sorted(service.environment.items()))


def _complaint(family: Family, what: str) -> str:
    said = family.log.read_text(errors="replace").strip().splitlines()[-1:]
    return "\n".join([f"The service '{family.name}' {what}.", *said, f"Look:  {family.log}"])
