"""Random whole programs that are well defined by construction. Start at generate.py."""
