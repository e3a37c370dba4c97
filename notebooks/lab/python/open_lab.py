"""Starts Jupyter Lab, and opens it in a way that every browser on Linux can follow.

Jupyter keeps its token out of other users' sight by sending the browser to a private file that redirects to Lab. But a
snap browser may not read hidden folders, and under WSL the browser knows that file by another path.
"""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import webbrowser
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

KEEP_SECONDS = 60


def visible_copy(page: Path) -> Path:
    """In the home folder, for this user's eyes only, and not for long."""
    folder = tempfile.mkdtemp(
        prefix="opening-jupyter-lab-", dir=Path.home() if os.access(Path.home(), os.W_OK) else None
    )
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    removal = threading.Timer(KEEP_SECONDS, shutil.rmtree, [folder, True])
    removal.daemon = True
    removal.start()
    return Path(shutil.copy(page, folder))


def open_page(url: str) -> bool:
    if not url.startswith("file:"):
        return webbrowser.open(url)
    page = visible_copy(Path(url2pathname(urlparse(url).path)))
    if shutil.which("wslpath") and shutil.which("explorer.exe"):
        subprocess.run(["explorer.exe", subprocess.check_output(["wslpath", "-w", page], text=True).strip()])
        return True
    return webbrowser.open(page.as_uri())


class Browser(webbrowser.BaseBrowser):
    """Hands the usual browser a page that it may read."""

    def __init__(self) -> None:
        super().__init__()
        self.is_opening = False

    def open(self, url: str, new: int = 0, autoraise: bool = True) -> bool:
        # `webbrowser.open` tries every browser in turn, this one too.
        if self.is_opening:
            return False
        self.is_opening = True
        return open_page(url)


def main() -> None:
    from jupyterlab.labapp import LabApp

    if sys.platform == "linux" and not any("browser" in argument for argument in sys.argv[1:]):
        webbrowser.register("visible-page", None, Browser())
        sys.argv.append("--ServerApp.browser=visible-page")
    LabApp.launch_instance()


if __name__ == "__main__":
    main()
