"""Tables of a study's answers, and the formats that they stream in."""

from results.exports.answers import rows

__all__ = ["rows"]
