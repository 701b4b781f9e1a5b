"""Works with image files: finds them by name, unpacks them, reads their pixels, and recognises copies."""
