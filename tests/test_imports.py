import grimp

MOST_FILES_IN_A_CIRCLE = 15


def largest_circle(graph):
    """The largest set of modules in which each imports every other, directly or not."""
    circles, seen = [], set()
    for module in graph.modules:
        if module not in seen:
            both = graph.find_upstream_modules(module) & graph.find_downstream_modules(module)
            circles.append(both | {module})
            seen |= both
    return sorted(max(circles, key=len))


def test_the_largest_circle_is_found():
    graph = grimp.ImportGraph()
    for importer, imported in ("ab", "bc", "ca", "cd", "de", "ed"):
        graph.add_import(importer=importer, imported=imported)

    assert largest_circle(graph) == ["a", "b", "c"]


def test_no_circle_of_imports_is_large_even_with_those_for_typing():
    graph = grimp.build_graph(
        "simulation", "kubesimweb", exclude_type_checking_imports=False, cache_dir=None
    )

    circle = largest_circle(graph)

    assert len(circle) <= MOST_FILES_IN_A_CIRCLE, circle
