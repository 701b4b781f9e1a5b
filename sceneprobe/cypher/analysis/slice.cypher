{# A Jinja template for the --slice query that a report prints beside a weak spot, to select more of the same.
   `given` maps each of the weak spot's dimensions to its label, such as category to "color" and size to "small".
   `literal` has the same labels as quoted Cypher strings.
   The query returns phrases (p), entities (e) or images (i). Statements of some categories don't come from a phrase of
   that category: "the dog is in the left half" comes from the dog's box, and a color may be painted on. For those it
   returns entities, and the command that is printed with it adds --categories. #}
{% set whole_image = given.category in ("scene", "room", "season", "weather") %}
{% set by_phrase = given.category and given.category not in ("presence", "counting", "compare", "spatial", "possession", "color") %}
{% set noun = "c" if whole_image else "e" %}
{% set its_concept = "(c)" if whole_image else "(e)-[:INSTANCE_OF]->(:Concept)" %}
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
{% set returned = "p" if by_phrase or given.relation else "e" if given.category or given.concept or given.hypernym or boxed else "i" %}
{% if whole_image %}
MATCH (i:Image)-[p:SCENE]->(c:Concept)
{% elif returned == "p" %}
MATCH (i:Image)-[:DEPICTS]->(e:Entity)-[p:RELATION|ATTRIBUTE]->()
{% elif returned == "e" %}
MATCH (i:Image)-[:DEPICTS]->(e:Entity)
{% else %}
MATCH (i:Image)
{% endif %}
{% for condition in [
    by_phrase and "p.category = " ~ literal.category,
    given.relation and "p.predicate = " ~ literal.relation,
    given.concept and noun ~ ".name = " ~ literal.concept,
    given.hypernym and "(" ~ noun ~ ".name = " ~ literal.hypernym ~ " OR EXISTS { MATCH " ~ its_concept
        ~ "-[:IS_A]->(:Concept {name: " ~ literal.hypernym ~ "}) })",
    given.dataset and "i.dataset = " ~ literal.dataset,
    sizes[given.size],
    positions[given.position],
] | select %}
{{ "WHERE" if loop.first else "  AND" }} {{ condition }}
{% endfor %}
RETURN {{ returned }}
