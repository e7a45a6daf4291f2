"""How an effect declares its settings, once for the API, the panel and the file."""
