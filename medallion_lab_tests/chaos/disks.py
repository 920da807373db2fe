"""Take the room out of a folder."""

import subprocess
from contextlib import contextmanager, suppress

ROOM = 16_384


@contextmanager
def cramped(folder, *, mounting):
    """Give the options for a `Process` that can write no more than `ROOM` there. The folder's files stay.

    Where no small file system can be mounted, a limit on each file's size gives the same kind of error.
    """
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    if (
        not mounting
        or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", folder], check=False).returncode
    ):
        yield {"largest_file": ROOM}
        return
    filler = folder / "filler"
    try:
        for name, content in files.items():
            (folder / name).write_bytes(content)
        with filler.open("wb", buffering=0) as file, suppress(OSError):
            file.write(bytes(2**20))
            file.truncate(file.tell() - ROOM)
        yield {}
        files = {path.name: path.read_bytes() for path in folder.iterdir() if path != filler}
    finally:
        subprocess.run(["umount", folder], check=True)
    for name, content in files.items():
        if not (folder / name).exists():
            (folder / name).write_bytes(content)
