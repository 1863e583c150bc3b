from typing import Any

from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError, CommandParser

from kubesimweb.accounts.roles import Role, give_role
from kubesimweb.accounts.tokens import issue_token


class Command(BaseCommand):
    help = "Prints a new API token for a user. With --role, first creates a user with no password."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--name", default="command line", help="What the token is for.")
        parser.add_argument("--role", choices=Role.values, help="Create the user, in this role.")

    def handle(self, *args: Any, username: str, name: str, role: str | None, **_: Any) -> None:
        user = User.objects.filter(username=username).first()
        if user and role:
            raise CommandError(f"{username} exists already: leave out --role.")
        if user is None:
            if role is None:
                raise CommandError(f"There is no user {username}: add --role to create one.")
            user = User(username=username)
            user.set_unusable_password()
            give_role(user, Role(role))
            user.save()
        self.stdout.write(issue_token(user, name)[1])
