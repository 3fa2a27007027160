"""Named face regions in XMP: the Metadata Working Group's, and Microsoft's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from whosin.errors import DataError
from whosin.formats.table import number
from whosin.geometry import areas, boxes_around, boxes_from_corners, centres, pair_up
from whosin.imaging.orientation import Orientation

_SPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
    "MPRI": "http://ns.microsoft.com/photo/1.2/t/RegionInfo#",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
}
_EMPTY = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_SPACES["rdf"]}"/></x:xmpmeta>'
_SAME_REGION_IOU = 0.25


@dataclass(frozen=True)
class Regions:
    names: list[str]
    readings: list[np.ndarray]
    """The boxes, in shares of the upright photo: by the usual convention, then by the other."""


def read_regions(packet: bytes, turn: Orientation) -> Regions | None:
    root = _parsed(packet)
    if named := [(name, box) for _, name, box in _mwg_faces(root) if name]:
        boxes = np.array([box for _, box in named])
        readings = [turn.turn_boxes(boxes), boxes]
    elif named := list(_microsoft_faces(root)):
        boxes = np.array([box for _, box in named])
        readings = [boxes, turn.turn_boxes(boxes)]
    else:
        return None
    return Regions([name for name, _ in named], readings)


def with_regions(
    packet: bytes | None,
    names: Sequence[str],
    boxes: np.ndarray,
    turn: Orientation,
    size: tuple[int, int],
    refused: Sequence[tuple[str | None, np.ndarray]] = (),
) -> bytes:
    """Return a sidecar with these faces added or renamed, and every other field of `packet`.

    Boxes are in shares of the upright photo of `size`. A region that has a `refused` name at its
    place is removed; None stands for any name.
    """
    from lxml import etree

    root, stored = _parsed(packet or _EMPTY.encode()), turn.inverse.turn_boxes(boxes)
    bag = _region_list(root, turn.turn_size(size))
    for item, name, box in list(_mwg_faces(root)):
        upright = turn.turn_boxes(box[None])
        places = np.reshape([at for no, at in refused if no in (None, name)], (-1, 4))
        if pair_up(upright, places, _SAME_REGION_IOU):
            item.getparent().remove(item)
    old = list(_mwg_faces(root))
    same = pair_up(stored, np.reshape([box for *_, box in old], (-1, 4)), _SAME_REGION_IOU)
    for row, (name, box) in enumerate(zip(names, stored, strict=True)):
        item = old[same[row]][0] if row in same else _struct(bag, "rdf:li")
        _set(item, "mwg-rs:Name", name)
        if row not in same:
            _set(item, "mwg-rs:Type", "Face")
            area = _struct(item, "mwg-rs:Area")
            for field, value in zip("xywh", [*centres(box), *(box[2:] - box[:2])], strict=True):
                _set(area, f"stArea:{field}", f"{value:.6f}")
            _set(area, "stArea:unit", "normalized")
    return etree.tostring(root.getroottree(), encoding="utf-8")


def _parsed(packet: bytes) -> Any:
    from lxml import etree

    parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False)
    try:
        return etree.fromstring(packet.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise DataError(f"its XMP is malformed at line {error.lineno}") from error


def _mwg_faces(root: Any) -> Iterator[tuple[Any, str, np.ndarray]]:
    for item in root.xpath("//mwg-rs:RegionList/*/rdf:li", namespaces=_SPACES):
        kind, area = _get(item, "mwg-rs:Type"), _field(item, "mwg-rs:Area")
        if area is not None and kind.lower() in ("face", ""):
            values = np.array([number(_get(area, f"stArea:{field}")) for field in "xywh"])
            if _is_a_share(box := boxes_around(values[:2], values[2:])):
                yield item, _get(item, "mwg-rs:Name"), box.clip(0, 1)


def _microsoft_faces(root: Any) -> Iterator[tuple[str, np.ndarray]]:
    for item in root.xpath("//MPRI:Regions/*/rdf:li", namespaces=_SPACES):
        values = [number(value) for value in _get(item, "MPReg:Rectangle").split(",")]
        if (name := _get(item, "MPReg:PersonDisplayName")) and len(values) == 4:
            (box,) = boxes_from_corners(np.array([values]))
            if _is_a_share(box):
                yield name, box.clip(0, 1)


def _is_a_share(box: np.ndarray) -> bool:
    return bool((abs(box) < 2).all() and box[0] < box[2] and areas(box.clip(0, 1)) > 0)


def _region_list(root: Any, stored_size: tuple[int, int]) -> Any:
    if bags := root.xpath("//mwg-rs:RegionList/*", namespaces=_SPACES):
        return bags[0]
    documents = root.xpath("//rdf:RDF", namespaces=_SPACES)
    if not documents:
        raise DataError("its sidecar is not XMP")
    regions = next(root.iter(_tag("mwg-rs:Regions")), None)
    if regions is None:
        used = {prefix: _SPACES[prefix] for prefix in ("mwg-rs", "stArea", "stDim")}
        about = {_tag("rdf:about"): "".join(root.xpath("(//@rdf:about)[1]", namespaces=_SPACES))}
        documents[0].append(description := root.makeelement(_tag("rdf:Description"), about, used))
        regions = _struct(description, "mwg-rs:Regions")
        dimensions = _struct(regions, "mwg-rs:AppliedToDimensions")
        for field, value in zip(("w", "h", "unit"), (*stored_size, "pixel"), strict=True):
            _set(dimensions, f"stDim:{field}", str(value))
    return _child(_child(_body(regions), "mwg-rs:RegionList"), "rdf:Bag")


# RDF writes a field as an attribute or an element, and may wrap a structure in a Description.


def _tag(name: str) -> str:
    prefix, local = name.split(":")
    return f"{{{_SPACES[prefix]}}}{local}"


def _body(struct: Any) -> Any:
    description = struct.find(_tag("rdf:Description"))
    return struct if description is None else description


def _field(struct: Any, name: str) -> Any:
    return _body(struct).find(_tag(name))


def _get(struct: Any, name: str) -> str:
    return (_body(struct).get(_tag(name)) or _body(struct).findtext(_tag(name)) or "").strip()


def _set(struct: Any, name: str, value: str) -> None:
    if _tag(name) in _body(struct).attrib:
        _body(struct).set(_tag(name), value)
    else:
        field = _field(struct, name)
        (_child(_body(struct), name) if field is None else field).text = value


def _child(parent: Any, name: str) -> Any:
    parent.append(child := parent.makeelement(_tag(name)))
    return child


def _struct(parent: Any, name: str) -> Any:
    (child := _child(parent, name)).set(_tag("rdf:parseType"), "Resource")
    return child
