"""Pastes and files that are kept, but are not in the case: a question waits, or an error."""

from dataclasses import dataclass

from pages.views.document import Choose, Document, Give, Given

# For each paste that goes into the case: what it is, and the sidebar's section that holds it.
PLACES = {
    "input": ("the input", "Input values"),
    "weights": ("the weights", "Weights"),
    "bias": ("the bias", "Bias"),
    "header": ("the header", "From a C header"),
    "input_scale": ("the input scale", "Quantization"),
    "input_zero_point": ("the input zero point", "Quantization"),
    "weights_scale": ("the weight scale", "Quantization"),
    "weights_zero_point": ("the weight zero point", "Quantization"),
    "output_scale": ("the output scale", "Quantization"),
    "output_zero_point": ("the output zero point", "Quantization"),
}


@dataclass(frozen=True)
class Take:
    """Keep what the user gave, and note whether its values went into the case."""

    name: str
    given: Given | None
    is_read: bool = True

    def after(self, document: Document) -> Document:
        names = [name for name in unread(document) if name != self.name]
        if self.given and not self.is_read and self.name in PLACES:
            names.append(self.name)
        return Choose(unread=names).after(Give(self.name, self.given).after(document))


def unread(document: Document) -> list[str]:
    return [name for name in document.listed("unread") if name in PLACES and name in document.given]


def waits_in(document: Document, section: str) -> bool:
    return any(PLACES[name][1] == section for name in unread(document))
