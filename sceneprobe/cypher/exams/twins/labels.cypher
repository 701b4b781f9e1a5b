// Different ones of the $labels, which are of one category, or one that a person denied.
MATCH (i:Image)-[p:SCENE]->(c:Concept)
WHERE c.name IN $labels AND i.salt >= $low AND i.salt < $high AND p.predicate = 'is' AND p.status <> 'pending'
WITH p.category AS question, CASE WHEN p.status = 'denied' THEN 'not ' ELSE '' END + c.name AS answer, i.id AS image,
     i.salt AS salt
WITH question, answer, collect({image: image, salt: salt}) AS members
WITH question, collect({answer: answer, members: members}) AS sides
WHERE size(sides) > 1
UNWIND sides AS side
UNWIND side.members AS member
RETURN question, side.answer AS answer, member.image AS image, member.salt AS salt
