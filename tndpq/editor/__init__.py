"""What an editor or the REPL may ask of a text. Nothing here knows a protocol."""
