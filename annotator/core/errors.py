class InputError(ValueError):
    """Something a person gave us cannot be used. The message is one line, written for that person.

    Commands print it and exit non-zero, the API answers 400 with it, and a job fails with it.
    """
