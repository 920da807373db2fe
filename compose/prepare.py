"""Runs before the other containers:  prepare.py UID:GID SECRETS FOLDER..."""

import json
import os
import re
import secrets
import subprocess
import sys
from pathlib import Path

PASSWORDS = ("database/password", "grafana/admin", "grafana/monitor", "grafana/key", "cluster/broker", "cluster/s3")


def prepare(user: str, vault: Path, folders: list[Path]) -> None:
    if not re.fullmatch(r"[0-9]+:[0-9]+", user):
        sys.exit(f"MEDALLION_USER must be two numbers such as 1000:1000, not '{user}'.")
    uid, gid = map(int, user.split(":"))
    for file in (vault / name for name in PASSWORDS):
        if not file.exists():
            # Each image has a user of its own. What guards a password is that few containers mount its volume.
            write(file, secrets.token_hex(20), 0o444)
    # With libpq's own file, a command started by `docker compose exec` needs no password in its environment.
    password = (vault / "database/password").read_text()
    write(vault / "database/pgpass", f"postgres:*:medallion:medallion:{password}\n", 0o400, uid)
    configure_cluster(vault / "cluster")
    for folder in folders:
        hand_over(folder, uid, gid)


def configure_cluster(folder: Path) -> None:
    broker, secret = ((folder / name).read_text() for name in ("broker", "s3"))
    login = {"name": "bronze", "credentials": [{"accessKey": "bronze", "secretKey": secret}], "actions": ["Admin"]}
    write(folder / "redis.conf", f'requirepass {broker}\nsave ""\n', 0o444)
    write(folder / "s3.json", json.dumps({"identities": [login]}), 0o444)
    write(folder / "aws", f"[bronze]\naws_access_key_id = bronze\naws_secret_access_key = {secret}\n", 0o444)


def write(file: Path, text: str, mode: int, uid: int = -1) -> None:
    """All or nothing: PostgreSQL would keep half a password for good."""
    draft = file.with_suffix(".draft")
    draft.unlink(missing_ok=True)
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as stream:
        stream.write(text)
        stream.flush()
        os.fchmod(stream.fileno(), mode)
        os.fchown(stream.fileno(), uid, -1)
        os.fsync(stream.fileno())
    draft.replace(file)


def hand_over(folder: Path, uid: int, gid: int) -> None:
    # Docker gives a volume that is still empty the owner that its path has in the image, at each new container.
    if not any(folder.iterdir()):
        (folder / ".keep").touch()
    subprocess.run(["chown", "-Rh", f"{uid}:{gid}", folder], check=True)


if __name__ == "__main__":
    prepare(sys.argv[1], Path(sys.argv[2]), [Path(name) for name in sys.argv[3:]])
