"""Running a method, and reading what it returned."""
