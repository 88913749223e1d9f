from django.contrib.admin.apps import AdminConfig


class PartwiseAdminConfig(AdminConfig):
    default_site = "partwise.accounts.site.PartwiseSite"
