from annotation.exports.answers import rows

__all__ = ["rows"]
