"""What lies behind sylvite.jax."""
