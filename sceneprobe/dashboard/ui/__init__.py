"""The building blocks of every page.

- `url.py`: the page's state, which is kept in the URL, and the widgets that change it
- `panel.py`: HTML from the `templates` folder and from `analysis.display.html`
- `actions.py`: the links that change something, such as "Reject label"
- `cache.py`: results that are kept between clicks
"""
