from reporting.present.wording import brief, listing, megabytes, number  # noqa: F401  # TEMPORARY
