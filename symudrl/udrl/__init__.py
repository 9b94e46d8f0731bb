"""The eUDRL recursion and the quantities derived from it, over any number system."""
