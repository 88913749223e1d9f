from django import template

from corpora.parts import direction

register = template.Library()
register.filter(direction)
