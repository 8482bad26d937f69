# Sources that are generated for the trace readers.
generated_sources = []
