"""The router. Start it with `kgx app` or `streamlit run app.py`."""

import streamlit as st

from kgx.ui import shell
from kgx.ui.tours import saving


def main() -> None:
    drawn = shell.run(
        [
            st.Page("pages/explore.py", title="Explore", default=True),
            st.Page("pages/side_by_side.py", title="Side by side"),
            st.Page("pages/compare.py", title="Compare"),
            st.Page("pages/models.py", title="Models"),
            st.Page("pages/study.py", title="Study"),
            st.Page("pages/data.py", title="Data"),
            st.Page("pages/present.py", title="Tours"),
        ]
    )
    if drawn:
        saving.buttons()


# A callable, because Streamlit would otherwise serve a first deep link without running this file.
app = st.App(main, routes=shell.routes(), lifespan=shell.lifespan)
