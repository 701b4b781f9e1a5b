"""The Streamlit dashboard. It only lays out results: the work is done by the functions that the command line calls.

`server.py` starts Streamlit, which runs `app.py` again on every click. That calls `show` in one of the four `*_page.py`
modules. The pages are built from `ui/`, and keep all of their state in the URL.
"""
