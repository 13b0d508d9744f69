"""What surrounds every page: start-up, navigation, styles and errors."""

import importlib
import logging
import os
import sys
import threading
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

import streamlit as st
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route
from streamlit import runtime
from streamlit.navigation.page import StreamlitPage

from kgx.errors import KgxError
from kgx.figures.network import vis_script
from kgx.storage import locations
from kgx.talks.web_page import plotly_script
from kgx.ui import background, screen, text, url
from kgx.views import launch

_DOWNLOAD_SECONDS = 30

_log = logging.getLogger("kgx")


def routes() -> list[Route]:
    """Routes that serve the scripts as files that the browser fetches once and keeps."""
    files = {
        "vis-network.js": vis_script(),
        "board.js": locations.ASSETS / "board.js",
        "plotly.js": plotly_script(),
    }

    async def send(request: Request) -> Response:
        file = files.get(request.path_params["name"])
        return (
            FileResponse(file, headers={"Cache-Control": "no-cache"}) if file else Response(status_code=404)
        )

    return [Route("/{prefix:path}kgx-assets/{name}", send)]


@asynccontextmanager
async def lifespan(_app: st.App) -> AsyncIterator[dict[str, Any] | None]:
    if launch.VARIABLE not in os.environ:  # started by `streamlit run`
        is_open = not launch.is_loopback(st.get_option("server.address") or "")
        os.environ.update(launch.Launch(read_only=is_open, is_open=is_open).to_environment())
    sys.setswitchinterval(0.001)  # a click should not queue behind background work
    _keep_downloads()
    threading.Thread(target=_warm_up, daemon=True).start()
    yield None


def _keep_downloads() -> None:
    """Let Streamlit clear away unused files only now and then.

    By itself it does so after every run of any page or progress bar. A file that was made for a click is
    then gone before the browser has fetched it, and so is a button's work if the page was redrawn meanwhile.
    """
    files, last = runtime.get_instance().media_file_mgr, time.monotonic()
    clear_away = files.remove_orphaned_files

    def now_and_then() -> None:
        nonlocal last
        if time.monotonic() - last > _DOWNLOAD_SECONDS:
            last = time.monotonic()
            clear_away()

    files.remove_orphaned_files = now_and_then  # type: ignore[method-assign]


def _warm_up() -> None:
    """Import what the first page needs while the browser is still loading."""
    for module in ("pyvis.network", "scipy.optimize", "pandas"):
        importlib.import_module(module)


def run(pages: Sequence[StreamlitPage]) -> bool:
    """Draw the page that the URL names, and say whether that went well."""
    st.set_page_config(page_icon=locations.ASSETS / "icon.svg", layout="wide", initial_sidebar_state=264)
    page = st.navigation(pages, position="top")
    st.set_page_config(page_title=f"{page.title} · kgx")
    st.logo(locations.ASSETS / "logo.svg")
    st.html(locations.ASSETS / "board.css")
    st.html(locations.ASSETS / "table.css")
    st.html(locations.ASSETS / "app.css")
    url.follow(page.url_path or "explore")
    screen.start()
    try:
        with background.client().drawing(url.page()):
            page.run()
        background.elsewhere()
    except KgxError as error:
        _apologise(str(error))
    except Exception as error:
        _log.exception("A page failed.")
        _apologise(f"Something went wrong ({type(error).__name__}). The server's log has the details.")
    else:
        return True
    return False


def _apologise(message: str) -> None:
    text.notice(message, "error")
    with st.container(horizontal=True):
        if (before := url.before()) is not None:
            st.button("Undo the last change", type="primary", on_click=url.replace, args=(before,))
        if url.current():
            st.button("Start again with the defaults", on_click=url.replace, args=({},))
