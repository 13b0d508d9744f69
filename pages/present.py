"""How do I show this to a room, or on the web?"""

import streamlit as st

from kgx.ui import text, url
from kgx.ui.tours import editor, presenting
from kgx.views import launch

if what := url.get("present"):
    presenting.present(what)
    st.stop()

read_only = launch.current().read_only
tours, problems = presenting.offered_tours()
tour = editor.choose(tours)

text.heading("Tours", "How do I show this to a room, or on the web?")
editor.damaged(problems)
with st.container(horizontal=True, wrap=True, gap="xsmall"):
    if tour and tour.views:
        editor.play_and_export(tour)
    st.button("Present the current list", on_click=url.update, args=({"present": "explore"},))

if tour and tour.views:
    editor.views(tour)
elif read_only:
    text.notice("This read-only server was launched without a tour. Any page can still be presented.")
else:
    text.notice(
        "No views are saved here yet. On any page, choose “Save view” in the top right corner.\n"
        "Saved views gather here as a tour, to put in order, play, or export as one web page."
    )
text.caption(
    "While presenting, the arrow keys or a clicker step through items and views, and Esc leaves. "
    "Run “kgx prepare” beforehand, and no page trains or waits on stage."
)
if not read_only:
    editor.publishing()
