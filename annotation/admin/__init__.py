from annotation.admin import researchers

__all__ = ["researchers"]
