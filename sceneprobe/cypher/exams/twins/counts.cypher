// One noun in different numbers: any that a person counted, and the marks of the $nouns. Unless the noun is among
// the $complete, its marks say only whether there are as many as $many.
MATCH (i:Image)-[p:SCENE]->(c:Concept)
WHERE i.salt >= $low AND i.salt < $high AND p.predicate <> 'is' AND (p.status = 'accepted' OR p.status = 'rejected')
  AND (c.name IN $nouns OR (p.predicate = 'counts' AND p.origin <> 'derived'))
WITH c.name AS question, i.id AS image, i.salt AS salt, max(coalesce(p.amount, 1)) AS amount,
     max(CASE WHEN p.origin <> 'derived' OR c.name IN $complete THEN 1 ELSE 0 END) AS exact
WITH question, CASE WHEN exact = 1 OR amount >= $many THEN amount ELSE 0 END AS answer, image, salt
WITH question, answer, collect({image: image, salt: salt}) AS members
WITH question, collect({answer: answer, members: members}) AS sides
WHERE size(sides) > 1
UNWIND sides AS side
UNWIND side.members AS member
RETURN question, side.answer AS answer, member.image AS image, member.salt AS salt
