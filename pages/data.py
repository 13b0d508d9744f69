"""What is in this dataset, and how do I bring mine?"""

from collections.abc import Callable

import streamlit as st

from kgx.storage import locations
from kgx.ui import sidebar, text, url
from kgx.ui.data import browser, importing, parts, statistics, stored
from kgx.views import launch
from kgx.workspace import Workspace

workspace = sidebar.choose(recommender=False, explainer=False).workspace
st.html(locations.ASSETS / "data.css")
text.heading(workspace.dataset.name, "What is in this dataset, and how do I bring mine?")
with st.container():  # always there, so that the tabs keep their place, and the keyboard's focus
    parts.show_news()

sections: dict[str, tuple[str, Callable[[Workspace], None]]] = {
    "glance": ("At a glance", statistics.show),
    "browse": ("Browse", browser.show),
}
if launch.current().read_only:
    text.hint("This server is read-only, so nothing can be downloaded, imported or deleted.")
else:
    sections |= {
        "import": ("Import a dataset", importing.show),
        "outside": ("Import lists or explanations", stored.outside),
        "download": ("Download", stored.downloads),
        "stored": ("Stored", stored.stored),
    }

section, container = url.tabs("section", {name: title for name, (title, _) in sections.items()})
with container:
    sections[section][1](workspace)
