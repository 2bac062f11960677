"""Looking at the traceback of a failure."""


def is_hidden(failure, name):
    [entry] = [entry for entry in failure.traceback if entry.name == name]
    return entry.ishidden(failure)
