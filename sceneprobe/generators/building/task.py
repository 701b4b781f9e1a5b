"""`BuildTask`: the state that all steps of one build share."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from sceneprobe.generators.building.options import BuildOptions
from sceneprobe.generators.claims import KINDS
from sceneprobe.generators.claims.chain import Chain
from sceneprobe.generators.claims.claim import Claim, Instance
from sceneprobe.generators.composing.context import ContextChooser
from sceneprobe.generators.pairing.candidates import ImageScope
from sceneprobe.generators.pairing.sighting import Sighting
from sceneprobe.generators.reliability.scene_view import DOMINANT, DOMINANT_AMONG_OTHERS, SceneView
from sceneprobe.generators.scene_graph import SceneGraph
from sceneprobe.generators.scene_reader import SceneReader
from sceneprobe.graphdb.slices import Slice


@dataclass
class BuildTask:
    """One build's graph, options and selection. `dropped` counts what was left out and why, for `audit`."""

    reader: SceneReader
    scope: ImageScope
    options: BuildOptions
    rejected: set[str]  # the keys of the claims, phrases, entities and masks that people rejected
    chosen: Slice | None  # the user's slice
    dropped: Counter[tuple[str, str]] = field(default_factory=Counter)  # phrases, by category and reason

    @cached_property
    def contexts(self) -> ContextChooser:
        return ContextChooser(self.reader.graph, self.options.hops, self.options.context)

    def kinds(self, category: str) -> list[type[Claim]]:
        """The kinds of claim that this exam takes in a category.

        A chains exam takes only `Chain`, which no other exam takes. An exam of connected long statements takes only
        kinds that can decide one. Kinds that test their category poorly (`most_of_category`) are used only with twins
        for negatives. A search for candidates takes only kinds that can have any.
        """
        options = self.options
        return [
            kind
            for kind in KINDS
            if category in kind.categories and (kind is Chain) == (options.kind == "chains")
            if kind.takes_context or not options.is_connected
            if kind.most_of_category is None or options.negatives == "twins"
            if kind.has_candidates or not self.reader.with_candidates
        ]

    def plain_view(self, scene: SceneGraph) -> SceneView:
        """The whole photograph, unedited. Long statements name other things too, so they may name smaller ones."""
        dominant = DOMINANT_AMONG_OTHERS if self.options.kind == "complexity" else DOMINANT
        return SceneView(scene, min_share=self.options.min_share, dominant=dominant)

    def sighting(self, instance: Instance, whole: SceneView) -> Sighting:
        """The instance in its uncropped view, with this exam's seed and slice."""
        rank, in_slice = self.scope.rank(whole.scene.image.salt), self.is_in_slice(instance, whole.scene)
        return Sighting(instance, whole, rank, self.options.seed, in_slice, self.reader.with_candidates)

    def is_in_slice(self, instance: Instance, scene: SceneGraph) -> bool:
        chosen = self.chosen
        if chosen and chosen.phrases:
            return instance.phrase is not None and instance.phrase.key in chosen.phrases
        if chosen and chosen.entities:
            return any(entity.key in chosen.entities for entity in instance.entities)
        return chosen is None or scene.image.key in chosen.images
