"""What many tests share: histories in each format, and a provider's checks written apart from the product."""
