"""The public verbs. The command only translates to and from these."""
