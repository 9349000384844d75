"""Where each model keeps its weights in a coder. A name is the first slot of a table."""

# Kinds of number, each with its own statistics.
HEADER, ABSENT_RUN, PRESENT_RUN, SEEN_GAP, NEW_GAP, SEEN_COUNT, NEW_COUNT, KINDS = range(8)

NUMBER = 0  # a number's length, by kind and context
MANTISSA = NUMBER + 384 * KINDS  # its leading bits, by kind and length

# Whether a candidate v is a neighbour of the present vertex u.
LINEAR = MANTISSA + 512 * KINDS  # the bias, real-valued features and gates
BY_SOURCE = LINEAR + 8  # by their common neighbours, and u's others
BY_TARGET = BY_SOURCE + 256  # by their common neighbours, and v's others
BY_HITS = BY_TARGET + 256  # by the misses and hits so far among u's candidates
IN_ROW = BY_HITS + 256  # a bias that starts again at each u
BY_OFFSET = IN_ROW + 2  # by the difference of their numbers

# An edge's level.
BY_NODE = BY_OFFSET + 4096  # by the steps of the bisection so far
BY_DEPTH = BY_NODE + 1024  # features, by the number of those steps
BY_PLACE = BY_DEPTH + 16 * 16  # features of a fine bit, by its place

BY_VERTEX = BY_PLACE + 16 * 64  # a bias per candidate; this table is as long as the graph needs
