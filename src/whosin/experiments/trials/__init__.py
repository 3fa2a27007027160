"""One module per kind of evaluation. Each joins a truth to a system's answers."""
