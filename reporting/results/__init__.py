"""What a run found: the schema, its file, and the migrations that open older files."""
