"""Scores models behind an OpenAI-compatible server, which is called an *endpoint*.

There are three layers. `client.py` sends HTTP requests. `completions.py` finds the settings that the server accepts.
`scorer.py` turns statements into requests, and replies into margins with the help of `reply.py`.
"""
