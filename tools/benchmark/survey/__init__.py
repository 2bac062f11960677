"""The CPU time of every command and public method, on small and large programs of several kinds."""
