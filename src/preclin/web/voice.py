"""Options and commands as the page names them, with links to their fields."""

from markupsafe import Markup

from preclin.api.catalog import CATALOG, TOOLS
from preclin.core.mentions import Mention, worded
from preclin.presentation.wording import listed
from preclin.web.entries import ANALYSIS, ROLES_OPTION, as_text
from preclin.web.fields import SHEETS_OPTION, Form
from preclin.web.wording import ROLE, label, words

# What stands for a command, and the place on a form of those that have one.
COMMANDS = {"inspect": "Which column is which", "plan": "Plan a study"}
COMMANDS |= {entry.name: entry.title for entry in (*CATALOG, *TOOLS)}
PLACES = {"inspect": "roles"} | {entry.name: ANALYSIS for entry in CATALOG}
ANY_HEADER = ("", "HEADER")


class PageVoice:
    """Speaks of the form at `address`, and links to nothing that is not on it."""

    def __init__(self, form: Form, address: str = "") -> None:
        self.fields = {field.name: field for field in form.fields}
        self.places = set(self.fields)
        self.address, self._sheets = address, form.sheets
        if not form.scenario:  # a plan's form has neither
            self.places |= {ANALYSIS, "roles"} if form.roles else {ANALYSIS}

    def plain(self, said: Mention) -> str:
        if said.is_command:
            return f"“{COMMANDS.get(said.name, f'preclin {said.name}')}”"
        name, title, shown = self._parts(said)
        field = self.fields.get(name)
        kind = "menu" if field and field.kind == "menu" else "field"
        if said.values and said.values[0] is False:
            return f"“{title}” switched off"
        if shown:
            return f"{shown} in the {kind} “{title}”"
        return f"the menu “{title}”" if name.startswith(ROLE) else f"“{title}”"

    def brief(self, said: Mention) -> str:
        """For the button that enters it."""
        _, title, shown = self._parts(said)
        if said.name == ROLES_OPTION:  # it goes to its role's menu, even if that does not offer it
            role, _, shown = said.values[0].partition("=")
            title = words(role)
        return f"{title}: {shown or 'no'}" if shown or said.values[0] is False else title

    def linked(self, said: Mention) -> str:
        if (place := self.place(said)) not in self.places:
            return self.plain(said)
        return Markup('<a href="{}#{}">{}</a>').format(self.address, place, self.plain(said))

    def html(self, text: str) -> str:
        return worded(text, self.linked)

    def place(self, said: Mention) -> str:
        return PLACES.get(said.name, "") if said.is_command else self._parts(said)[0]

    def _parts(self, said: Mention) -> tuple[str, str, str]:
        """An option's place on the form, its label, and its values in words."""
        name, values = self._as_menu(said) or (said.name, said.values)
        field = self.fields.get(name)
        choices = dict(field.choices if field else ())
        texts = (as_text(value) for value in values if not isinstance(value, bool))
        shown = listed(choices.get(text, text) for text in texts)
        return name, field.label if field else label(name), shown

    def _as_menu(self, said: Mention) -> tuple[str, tuple[str, ...]] | None:
        """A role's or a sheet's own menu and the choice in it, if the form has both."""
        if said.name not in (ROLES_OPTION, SHEETS_OPTION) or len(said.values) != 1:
            return None
        if said.name == SHEETS_OPTION:
            menus = (menu for menu in self._sheets if said.values[0] in dict(menu.choices))
            return next(((menu.name, said.values) for menu in menus), None)
        role, _, header = said.values[0].partition("=")
        menu = self.fields.get(ROLE + role)
        if menu and header in ANY_HEADER:
            return menu.name, ()
        return (menu.name, (header,)) if menu and header in dict(menu.choices) else None
