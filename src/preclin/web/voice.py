"""Options and commands as the page names them, with links to their fields."""

from markupsafe import Markup

from preclin.api.catalog import CATALOG
from preclin.core.mentions import Mention, mentions, worded
from preclin.presentation.wording import listed
from preclin.web.entries import ROLES_OPTION, as_text
from preclin.web.fields import Form
from preclin.web.wording import ROLE, label

# What stands for a command, and its place on a form.
COMMANDS = {
    "inspect": ("Which column is which", "roles"),
    "plan": ("Plan a study", ""),
    **{entry.name: (entry.title, "analysis") for entry in CATALOG},
}
ANY_HEADER = ("", "HEADER")


class PageVoice:
    """Speaks of the form at `address`, and links to nothing that is not on it."""

    def __init__(self, form: Form, address: str = "") -> None:
        self.fields = {field.name: field for field in form.fields}
        self.places = set(self.fields)
        self.address = address
        if not form.scenario:  # a plan's form has neither
            self.places |= {"analysis", "roles"} if form.roles else {"analysis"}

    def plain(self, said: Mention) -> str:
        return self._phrase(said)[0]

    def linked(self, said: Mention) -> str:
        phrase, place = self._phrase(said)
        if place not in self.places:
            return phrase
        return Markup('<a href="{}#{}">{}</a>').format(self.address, place, phrase)

    def html(self, text: str) -> str:
        return worded(text, self.linked)

    def named_in(self, text: str) -> set[str]:
        return {self._phrase(said)[1] for said in mentions(text)}

    def _phrase(self, said: Mention) -> tuple[str, str]:
        """The words, and the place on the form that they stand for."""
        if said.is_command:
            title, place = COMMANDS.get(said.name, (f"preclin {said.name}", ""))
            return f"“{title}”", place
        name, values = self._as_menu(said) or (said.name, said.values)
        field = self.fields.get(name)
        title = f"“{field.label if field else label(name)}”"
        if values and isinstance(values[0], bool):
            return title if values[0] else f"{title} switched off", name
        if not values:
            return f"the menu {title}" if name.startswith(ROLE) else title, name
        choices = dict(field.choices if field else ())
        shown = listed(choices.get(text, text) for text in map(as_text, values))
        return f"{shown} in the {'menu' if choices else 'field'} {title}", name

    def _as_menu(self, said: Mention) -> tuple[str, tuple[str, ...]] | None:
        """A role's own menu and the choice in it, if the form has both."""
        if said.name != ROLES_OPTION or len(said.values) != 1:
            return None
        role, _, header = said.values[0].partition("=")
        menu = self.fields.get(ROLE + role)
        if menu and header in ANY_HEADER:
            return menu.name, ()
        return (menu.name, (header,)) if menu and header in dict(menu.choices) else None
