// What people do to things
MATCH (:Entity)-[r:RELATION {category: 'activity', combination: 'H-O'}]->(:Entity)
RETURN r
