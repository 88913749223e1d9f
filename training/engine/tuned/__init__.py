"""The transformer recipes: texts as windows of tokens, read by an encoder with a small head."""
