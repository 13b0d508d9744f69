"""Starting Streamlit on the app, wherever it is installed."""

from kgx.storage import locations
from kgx.views.launch import is_loopback, listen, reachable_name


def serve(host: str, port: int | None, open_browser: bool) -> None:
    """Run the app until it is stopped."""
    from streamlit.web import cli

    flags = [f"--server.address={host}"]
    if port:
        listen(host, port).close()
        flags.append(f"--server.port={port}")
    if not open_browser:
        flags.append("--server.headless=true")
    if not is_loopback(host):
        # Other machines reach this one by names unknown here. Naming an address for the greeting keeps
        # Streamlit from asking a service on the internet for it.
        flags += ["--server.allowedHosts=*", f"--browser.serverAddress={reachable_name(host)}"]
    cli.main(["run", str(locations.APP_ROOT / "app.py"), *flags], prog_name="streamlit")
