"""Installs a program that the machine lacks from conda-forge, once, into a cache that all homes share."""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from medallion_lab.errors import MedallionError
from medallion_lab.stack import locks


def provide(package: str, version: str) -> Path:
    """The prefix that holds that version of the package."""
    prefix = _cache() / f"{package}-{version}"
    # A prefix is written into the files it holds, so it cannot be built aside and renamed when complete.
    complete = prefix / ".complete"
    if complete.exists():
        return prefix
    prefix.parent.mkdir(parents=True, exist_ok=True)
    prefix.parent.chmod(0o755)
    with locks.hold(prefix.parent / "install.lock") as lock:
        if not complete.exists():
            print(f"Installing {package} {version} from conda-forge into {prefix} (only once).", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            # In a process of its own: it needs an event loop and a umask, and the caller may have its own of both.
            result = subprocess.run(
                [sys.executable, "-P", "-m", __name__, f"{package} {version}.*", prefix],
                capture_output=True,
                text=True,
                pass_fds=[lock],
                umask=0o022,
                check=False,
            )
            if result.returncode:
                raise MedallionError(f"Cannot install {package} {version} from conda-forge: {result.stderr.strip()}")
            complete.touch()
    return prefix


def _cache() -> Path:
    # Root's services run under another account, which cannot enter root's own cache.
    if os.geteuid() == 0:
        return Path("/var/cache/medallion-lab")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "medallion-lab"


async def _install(spec: str, prefix: Path) -> None:
    from rattler import Gateway, VirtualPackage, install, solve

    with tempfile.TemporaryDirectory(dir=prefix.parent) as downloads:
        records = await solve(
            ["conda-forge"], [spec], gateway=Gateway(Path(downloads)), virtual_packages=VirtualPackage.detect()
        )
        await install(records, prefix, cache_dir=Path(downloads), show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(_install(sys.argv[1], Path(sys.argv[2])))
    except Exception as error:  # Rattler's errors have no base class of their own.
        sys.exit(str(error))
