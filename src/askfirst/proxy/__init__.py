"""The web server around the relay: `askfirst serve`."""
