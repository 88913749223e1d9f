"""What every form of the admin gets through `admin.site.admin_view`. Annotators' requests never come here."""
