// One noun with different values of one group, in the $categories. The $people count as one noun.
// Unless $any_noun is 1, it is among the $nouns.
// $values: maps of a value's name, its group (question) and how it is said (answer). $names: their names.
MATCH (e:Entity)-[p:ATTRIBUTE]->(c:Concept)
WHERE c.name IN $names AND e.salt >= $low AND e.salt < $high AND p.category IN $categories AND p.status <> 'pending'
  AND ($any_noun = 1 OR e.name IN $nouns)
WITH CASE WHEN e.name IN $people THEN 'person' ELSE e.name END AS noun, c.name AS name,
     CASE WHEN p.status = 'denied' THEN 'not ' ELSE '' END AS negation,
     collect({image: e.id - e.id % 65536, salt: e.salt}) AS things
UNWIND $values AS value
WITH noun, name, negation, things, value
WHERE value.name = name
UNWIND things AS thing
WITH DISTINCT noun + '|' + value.question AS question, negation + value.answer AS answer, thing.image AS image,
     thing.salt AS salt
WITH question, answer, collect({image: image, salt: salt}) AS members
WITH question, collect({answer: answer, members: members}) AS sides
WHERE size(sides) > 1
UNWIND sides AS side
UNWIND side.members AS member
RETURN question, side.answer AS answer, member.image AS image, member.salt AS salt
