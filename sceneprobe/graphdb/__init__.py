"""The scene graph, stored in Neo4j or in embedded Ladybug."""
