"""Who may do what: roles, tokens and signing in."""
