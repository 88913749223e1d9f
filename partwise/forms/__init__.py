"""What every form gets through `admin.site.admin_view`. Annotators' requests never come here."""
