"""Writes `written.tar.xz`: what earlier commits stored for a synthetic survey. It needs the git history.

python -m tests.released.write
"""

import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.released.loading import ARCHIVE, COMMITS, ROOT_MARK


def without_owner(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=int(member.mtime), deep=False)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        written = Path(scratch, "written")
        for commit in COMMITS:
            code = Path(scratch, commit)
            code.mkdir()
            files = subprocess.run(["git", "archive", commit], check=True, capture_output=True).stdout
            subprocess.run(["tar", "x"], input=files, cwd=code, check=True)
            story = [sys.executable, Path(__file__).with_name("story.py"), written / commit, ROOT_MARK]
            subprocess.run(story, cwd=code, env=os.environ | {"PYTHONPATH": str(code)}, check=True)
        with tarfile.open(ARCHIVE, "w:xz", preset=9) as archive:  # one stream, so copies cost nothing
            for commit in COMMITS:
                archive.add(written / commit, commit, filter=without_owner)
    print(f"{ARCHIVE.name}: {ARCHIVE.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
