"""Work that is spread over processes or a cluster, and survives being killed."""
