"""What the compiled loops are given: a table of the addresses of arrays, one of them the recipe."""

# The places in the table. Three more follow for each soft spread constraint.
RECIPE, ALLOCATABLE, USED, WITH_NOMINEES, BLOCKED, FOUND, IGNORED, SPREAD_ARRAYS = range(8)

# A recipe has all the numbers of one shape's search. It begins with room for the answer.
ROW, TIES, PROCESSED, COUNT = range(4)
DRAW, NODES, LIMIT, NEEDS, STRATEGY, FULLNESS_TERMS, SPREADS = range(4, 11)  # The draw is a float.
# After the header come the needs, the two scores' terms, the curve and the spread constraints.
FULLNESS_WEIGHT, BALANCE_WEIGHT, SPREAD_WEIGHT, HEADER = range(11, 15)
LEAST_ALLOCATED, MOST_ALLOCATED, BY_CURVE = range(3)

# The rows of `found`, which has a column for each node and one block more.
ROWS, TOTALS, WORK, SUMS, WEIGHTS, FOUND_HEIGHT = range(6)
BLOCK = 512
# Below this capacity, the floor of a float percentage is exact.
MAX_CAPACITY = 2**45
