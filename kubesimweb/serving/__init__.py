"""What we change in daphne, the web server: how it receives, sends and compresses."""
