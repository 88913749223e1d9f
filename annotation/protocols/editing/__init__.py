"""The protocol as forms. A `Draft` holds what is being edited, `form` draws it, and `converting`
leads from YAML to a draft and back. Nothing here names a key that the schema can describe.
"""
