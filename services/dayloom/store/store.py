"""The database and the objects together."""

from dayloom.settings import Settings
from dayloom.store.contents import Contents
from dayloom.store.database import Database
from dayloom.store.objects import Manifest, Objects


class Store:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings)
        self.objects = Objects(settings)

    def contents(self, manifest: Manifest) -> Contents:
        return Contents(self.objects, manifest)
