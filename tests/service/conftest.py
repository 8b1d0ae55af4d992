from tests.household import anywhere, home, model, postgres, where  # noqa: F401
