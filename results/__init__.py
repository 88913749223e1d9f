"""From answers to labels and files: exports, imports, adjudication and frozen datasets."""
