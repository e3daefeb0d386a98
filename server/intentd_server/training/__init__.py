"""Everything that needs gradients. The serving process never imports this package."""
