"""Work that is shared among processes or a cluster, and resumes after it is killed."""
