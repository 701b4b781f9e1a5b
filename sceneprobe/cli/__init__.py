"""The command line. It only parses arguments and prints results; the other packages do the work.

Each command is a module that defines `command`, and is listed in `main.py`.
"""
