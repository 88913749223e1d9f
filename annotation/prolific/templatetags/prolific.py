from django import template

from annotation.models import Round
from annotation.prolific import listings
from annotation.prolific.models import listing_of

register = template.Library()


@register.simple_tag
def missing_places(round: Round) -> int:
    listing = listing_of(round)
    return listings.missing_places(listing) if listing else 0
