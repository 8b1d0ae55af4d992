"""An option as a phone shows it."""

from collections.abc import Callable

from evenhand.recommender.remembering import Remembering
from evenhand.service.rooms.records import RoomRecord
from evenhand.service.rooms.replies import Card
from evenhand.service.state import Service


def cards_of(service: Service, model: Remembering, room: RoomRecord) -> Callable[[str], Card]:
    """A function from an option's id to its card."""
    typed = room.setup.options

    def card(item: str) -> Card:
        title, attributes = item, (typed or {}).get(item, {})
        if typed is None:
            described = model.describe_items([item])[0]
            title, attributes = described["title"] or item, described["attributes"]
        image = attributes.get("image")
        shown = image if isinstance(image, str) and service.access.shows_image(image) else None
        return {"item": item, "title": title, "attributes": attributes, "image": shown}

    return card
