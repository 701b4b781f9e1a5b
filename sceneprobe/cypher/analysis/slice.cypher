{# A template for the query that comes with a weak spot. It returns phrases where the spot names a category or a
   predicate, and otherwise entities or images. `given` maps dimensions to labels; `literal` has them quoted. #}
{% set boxed = given.size or given.position %}
{% set x = "(e.x + e.w / 2.0) / i.width" %}
{% set y = "(e.y + e.h / 2.0) / i.height" %}
{% set share = "1.0 * e.w * e.h / i.width / i.height" %}
{% set sizes = {
    "small": share ~ " < " ~ small,
    "medium": share ~ " >= " ~ small ~ " AND " ~ share ~ " < " ~ large,
    "large": share ~ " >= " ~ large,
} %}
{% set middle = "3 * " ~ x ~ " >= 1 AND 3 * " ~ x ~ " <= 2 AND " %}
{% set positions = {
    "left": "3 * " ~ x ~ " < 1",
    "right": "3 * " ~ x ~ " > 2",
    "top": middle ~ "3 * " ~ y ~ " < 1",
    "bottom": middle ~ "3 * " ~ y ~ " > 2",
    "centre": middle ~ "3 * " ~ y ~ " >= 1 AND 3 * " ~ y ~ " <= 2",
} %}
{% if whole_image and boxed %}
MATCH (e:Entity)<-[:DEPICTS]-(i:Image)-[p:SCENE]->(c:Concept)
{% elif whole_image %}
MATCH (i:Image)-[p:SCENE]->(c:Concept)
{% elif given.category or given.predicate %}
MATCH (i:Image)-[:DEPICTS]->(e:Entity)-[p:RELATION|ATTRIBUTE]->()
{% elif given.concept or boxed %}
MATCH (i:Image)-[:DEPICTS]->(e:Entity)
{% else %}
MATCH (i:Image)
{% endif %}
WHERE {{ [
    given.category and "p.category = " ~ literal.category,
    given.predicate and "p.predicate = " ~ literal.predicate,
    given.concept and ("c" if whole_image else "e") ~ ".name = " ~ literal.concept,
    whole_image and boxed and "e.name = c.name",
    given.dataset and "i.dataset = " ~ literal.dataset,
    sizes[given.size],
    positions[given.position],
] | select | join("\n  AND ") }}
RETURN {{ "p" if given.category or given.predicate else "e" if given.concept or boxed else "i" }}
