"""Reading record files: a module for each format, and the registry that picks one."""
