"""Hold the registry of fuzz actions."""

FUZZ_ACTIONS = {}  # action function -> sampling weight


def register_action(weight):
    """Return a decorator that registers a function of the fuzzer with sampling `weight`."""

    def register_function(function):
        FUZZ_ACTIONS[function] = weight
        return function

    return register_function
