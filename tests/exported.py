from results.exports.choices import Export


def exported_rows(study, include="counted"):
    """The annotators' own answers, as an export holds them."""
    return Export(study, labels="raw", include=include).build().records()


def left_out(study):
    return Export(study, labels="raw").left_out()
