"""Loads an image file's pixels as a viewer would show them."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from sceneprobe.errors import SceneprobeError
from sceneprobe.scenes.image_files.headers import open_image

# This is more than a 150-megapixel camera takes, and just under the size that Pillow itself refuses.
MAX_PIXELS = 170_000_000


class UnreadableImage(SceneprobeError):
    """An image that is missing, damaged or too large, or a crop that lies outside its image."""


def load_image(path: str | Path, content: bytes | None = None, reduced_to: int | None = None) -> Image.Image:
    """The image as a viewer shows it: upright, in 8-bit RGB, and on white where it is transparent.

    `content` is the file's bytes, where they have been read already. With `reduced_to`, a large image is
    scaled down by a whole factor, so that its longer side is from one to two times that. A JPEG is then read faster.
    """
    try:
        with open_image(path if content is None else io.BytesIO(content)) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if reduced_to:
                longer = max(image.size)
                image.draft(
                    None, (max(1, image.width * reduced_to // longer), max(1, image.height * reduced_to // longer))
                )
            image.load()
            ImageOps.exif_transpose(image, in_place=True)
            picture = _as_rgb(image)
            return picture.reduce(max(1, max(picture.size) // reduced_to)) if reduced_to else picture
    except Image.DecompressionBombError as error:
        raise UnreadableImage(f"{path}: more than {MAX_PIXELS:,} pixels. Scale it down.") from error
    except UnidentifiedImageError as error:
        raise UnreadableImage(f"{path}: not an image.") from error
    except (OSError, SyntaxError, ValueError) as error:  # Pillow's decoders raise all three on damaged files.
        raise UnreadableImage(f"{path}: {getattr(error, 'strerror', None) or error}.") from error


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode == "F" or image.mode.startswith("I"):
        # Pillow's own conversion clips at 255, which turns a 16-bit image white.
        values = np.nan_to_num(np.asarray(image, dtype=np.float32))
        white = 65535 if image.mode.startswith("I;16") or values.max() > 255 else 255 if values.max() > 1 else 1
        return Image.fromarray((values * (255 / white)).round().clip(0, 255).astype(np.uint8)).convert("RGB")
    if image.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        # CMYK values need their color profile. Pillow's plain conversion makes the colors far too vivid.
        try:
            converted = ImageCms.profileToProfile(
                image, ImageCms.ImageCmsProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB"), outputMode="RGB"
            )
        except (OSError, ImageCms.PyCMSError):
            converted = None  # Viewers, too, ignore a profile that they can't use.
        return converted or image.convert("RGB")
    return image.convert("RGB")
