"""The engine for a Neo4j server. Start with `engine.py`.

Besides the scene graph, the server holds one node with the label `Sceneprobe`, through which readers and writers
coordinate. cypher/neo4j/state.cypher lists its properties.
"""
