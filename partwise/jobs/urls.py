from django.contrib import admin
from django.urls import path

from partwise.jobs.views import job_page

urlpatterns = [path("<int:pk>/", admin.site.admin_view(job_page), name="job")]
