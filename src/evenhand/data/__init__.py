"""Getting data in: tables, published layouts and the generated sample."""
