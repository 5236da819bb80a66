"""An animated GIF from the frames that the browser drew."""

from base64 import b64decode
from collections.abc import Sequence
from io import BytesIO

from PIL import Image

from ..case.errors import CaseError
from ..case.limits import Limit

_FRAME_MILLISECONDS = 450
_PIXELS = Limit(2**27, "pixels in an animation")


def gif_of(png_frames: Sequence[str]) -> bytes:
    """Each frame is in base64."""
    gif = BytesIO()
    try:
        frames = [Image.open(BytesIO(b64decode(frame)), formats=["PNG"]) for frame in png_frames]
        _PIXELS.check(sum(frame.width * frame.height for frame in frames), "The sweep")
        # One palette for all frames keeps colours steady, and lets each store only what changed.
        palette = frames[0].convert("RGB").quantize(255, Image.Quantize.MAXCOVERAGE)
        first, *rest = (
            frame.convert("RGB").quantize(palette=palette, dither=Image.Dither.NONE)
            for frame in frames
        )
        first.save(gif, "GIF", append_images=rest, duration=_FRAME_MILLISECONDS, loop=0)
    except (OSError, ValueError, TypeError, IndexError, Image.DecompressionBombError) as error:
        raise CaseError(f"The animation could not be made: {error}") from None
    return gif.getvalue()
