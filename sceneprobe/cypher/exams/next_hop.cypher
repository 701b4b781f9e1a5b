// Grows connected subgraphs of the images with $low <= salt < $high by one phrase each. Run it once for every hop.
// The phrase is drawn from all that touch the subgraph, those that close a cycle included, by the least hash of its slot.
// $draws: maps of draw (a number), noise (below 2^31), entities (the subgraph's ids), and sayable (the slots of the
// phrases that would neither repeat the statement nor give its answer away).
// Rows: draw, slot. A subgraph that can't grow has none.
UNWIND $draws AS d
UNWIND d.entities AS entity
MATCH (e:Entity {id: entity})-[p:RELATION|ATTRIBUTE]-()
WHERE e.salt >= $low AND e.salt < $high AND (p.id % 65536) IN d.sayable
WITH d.draw AS draw, p.id % 65536 AS slot, (d.noise + p.id % 65536 * 1103515245) % 2147483647 AS mixed,
     // Derived phrases are many and dull, so they come last.
     CASE WHEN p.origin = 'derived' THEN 2147483647 ELSE 0 END AS penalty
WITH draw, min((mixed * mixed % 2147483647 + penalty) * 65536 + slot) AS least
RETURN draw, least % 65536 AS slot
