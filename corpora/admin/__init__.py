from corpora.admin import corpus, text

__all__ = ["corpus", "text"]
