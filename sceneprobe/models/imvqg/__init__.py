"""A model that writes questions about an image: Information Maximizing Visual Question Generation (IMVQG).

It follows Krishna, Bernstein and Fei-Fei, CVPR 2019. docs/imvqg.md describes it. The model has two latent spaces. A
point (a *code*) in **z** is computed from the image and the wanted answer, and one in **t** from the image and only the
answer's category. A decoder writes a question from either. Training pulls t towards z, so that the model can ask
without knowing the answer.

`api.py` is the entry point, and `network.py` holds the model.
"""
