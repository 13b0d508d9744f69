"""What is in this dataset, and how do I bring mine?"""

from collections.abc import Callable

import streamlit as st

from kgx import launch, paths
from kgx.ui import data_browser, data_import, data_parts, data_statistics, data_store, sidebar, text, url
from kgx.workspace import Workspace

workspace = sidebar.choose(recommender=False, explainer=False).workspace
st.html(paths.ASSETS / "data.css")
text.heading(workspace.dataset.name, "What is in this dataset, and how do I bring mine?")
with st.container():  # always there, so that the tabs keep their place, and the keyboard's focus
    data_parts.show_news()

sections: dict[str, tuple[str, Callable[[Workspace], None]]] = {
    "glance": ("At a glance", data_statistics.show),
    "browse": ("Browse", data_browser.show),
}
if launch.current().read_only:
    text.caption("This server is read-only, so nothing can be downloaded, imported or deleted.")
else:
    sections |= {
        "import": ("Import a dataset", data_import.show),
        "outside": ("Import lists or explanations", data_store.outside),
        "download": ("Download", data_store.downloads),
        "stored": ("Stored", data_store.stored),
    }

section, container = url.tabs("section", {name: title for name, (title, _) in sections.items()})
with container:
    sections[section][1](workspace)
