"""The models and their evaluation.

Nothing here imports Django: `python -m training.engine` trains from an export.
"""
