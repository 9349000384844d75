def edges_of(labelled):
    """The weight of each edge, by its sorted pair of labels."""
    edges, labels = labelled.graph.edges(), labelled.labels
    rows = zip(labels.take(edges.sources), labels.take(edges.targets), edges.weights, strict=True)
    return {tuple(sorted((u, v))): float(weight) for u, v, weight in rows}
