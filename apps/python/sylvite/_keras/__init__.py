"""What lies behind sylvite.keras. Only the module of the current back end is imported."""
