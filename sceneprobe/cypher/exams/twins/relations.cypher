// Two nouns on different sides of one contrast. The $people count as one noun.
// $sides: maps of a predicate, its contrast (question), its side (answer, 0 or 1), and 1 if it turns to the other side
// when its nouns are swapped. $predicates: their predicates.
// $unsaid: nouns that are never stated so. $namesakes: those of which two things may be set against each other.
// In the rectangle between their far sides, each thing fills at least $share, or $more if it is among the $common, or
// any share if it is among the $complete.
MATCH (s:Entity)-[p:RELATION]->(o:Entity)
WHERE s.salt >= $low AND s.salt < $high AND o.salt >= $low AND o.salt < $high
  AND p.predicate IN $predicates AND p.status <> 'pending' AND NOT s.plural AND NOT o.plural
WITH s.name AS subject, p.predicate AS predicate, o.name AS object, s.id - s.id % 65536 AS image, s.salt AS salt,
     s.w * s.h AS first, o.w * o.h AS second,
     ((abs(2 * s.x + s.w - 2 * o.x - o.w) + s.w + o.w) / 2) * ((abs(2 * s.y + s.h - 2 * o.y - o.h) + s.h + o.h) / 2) AS both
WHERE both IS NULL OR ((first >= $share * both OR subject IN $complete) AND (second >= $share * both OR object IN $complete))
// Ladybug searches a list item by item. So the long lists come last, and are searched once for each pair of nouns.
WITH subject, predicate, object, both IS NULL OR first >= $more * both AS first_dominates,
     both IS NULL OR second >= $more * both AS second_dominates, collect({image: image, salt: salt}) AS places
WHERE first_dominates OR NOT subject IN $common
WITH subject, predicate, object, second_dominates, places
WHERE second_dominates OR NOT object IN $common
WITH subject, predicate, object, places
WHERE NOT subject IN $unsaid AND NOT object IN $unsaid
WITH CASE WHEN subject IN $people THEN 'person' ELSE subject END AS a, predicate,
     CASE WHEN object IN $people THEN 'person' ELSE object END AS b, places
WHERE a <> b OR a IN $namesakes
UNWIND $sides AS side
WITH a, b, places, predicate, side
WHERE side.predicate = predicate
UNWIND places AS place
// Between namesakes, a mirror gives the other side.
UNWIND CASE WHEN a = b THEN [0, side.turns] WHEN a > b THEN [side.turns] ELSE [0] END AS turn
WITH DISTINCT side.question + '|' + CASE WHEN a > b THEN b + '|' + a ELSE a + '|' + b END AS question,
     (side.answer + turn) % 2 AS answer, place.image AS image, place.salt AS salt
WITH question, answer, collect({image: image, salt: salt}) AS members
WITH question, collect({answer: answer, members: members}) AS sides
WHERE size(sides) > 1
UNWIND sides AS side
UNWIND side.members AS member
RETURN question, side.answer AS answer, member.image AS image, member.salt AS salt
