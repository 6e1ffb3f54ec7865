"""How well the imputers do on held-out households."""
