"""Grows the graph: finds what it lacks, asks a model or a person, and writes the answers back.

A *gap* is something that the graph doesn't say, such as the color of one bus. A *round* is one run of `discover`:
1. `detections.py` proposes entities for the images that have none.
2. `gaps.py` lists the gaps for each topic of `topics.toml`, and `ranking.py` orders them.
3. `questions.py` puts each gap into words.
4. `answers.py` checks a model's answer and turns it into a phrase. `typed_input.py` reads a person's.
5. `rounds.py` logs each question, and writes the proposals to the graph.

`loop.py` ties these together. `review/` is where people confirm or reject proposals, and `vqg.py` trains the optional
question generator.
"""
