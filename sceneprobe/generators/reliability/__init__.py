"""Rules that keep wrong and unclear statements out of an exam.

scene_view   a scene as one view shows it, and when "the dog" picks out one thing there
windows      the crops in which a thing can be named
crowd        the mistakes that crowd workers typically make
contrasts    which relations exclude each other
detections   things that a detector saw and nobody boxed
repainting   which things may be repainted
"""
