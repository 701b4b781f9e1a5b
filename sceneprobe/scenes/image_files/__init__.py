"""Image files: finding them by name, unpacking them, and reading their headers."""
