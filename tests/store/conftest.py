from support.stores import db, postgres  # noqa: F401 - fixtures
