"""The page and its routes. They only translate to and from the public verbs."""
