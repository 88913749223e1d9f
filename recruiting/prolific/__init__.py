"""Recruiting and paying on Prolific.

The modules here meet participants and the rest of Partwise. The folders build on one another:
`calls`, `readings`, `study`, `paying`, `following`, and the researcher's pages in `admin`.
"""
