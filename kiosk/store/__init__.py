"""What a site keeps: the database and its encryption."""
