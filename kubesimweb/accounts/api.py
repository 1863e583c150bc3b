from datetime import datetime
from typing import Any

from django.http import HttpRequest
from ninja import Router, Schema, Status

from kubesimweb.accounts.auth import ANY_ROLE, actor
from kubesimweb.accounts.models import Token
from kubesimweb.accounts.roles import Role, can_edit, role_of
from kubesimweb.accounts.tokens import LOCAL_USERNAME, issue_token
from kubesimweb.common.bodies import Body, Name
from kubesimweb.common.replies import ERRORS, found

router = Router(auth=ANY_ROLE)


class Me(Schema):
    username: str
    role: Role
    can_edit: bool
    local: bool


class TokenIn(Body):
    name: Name


class TokenOut(Schema):
    id: int
    name: str
    created_at: datetime
    last_used_at: datetime | None


class NewToken(TokenOut):
    token: str


class TokenList(Schema):
    items: list[TokenOut]
    count: int


@router.get("/me", response={200: Me, **ERRORS})
def read_me(request: HttpRequest) -> Me:
    user = actor(request)
    local = user.username == LOCAL_USERNAME
    return Me(username=user.username, role=role_of(user), can_edit=can_edit(user), local=local)


@router.get("/tokens", response={200: TokenList, **ERRORS})
def list_tokens(request: HttpRequest) -> dict[str, Any]:
    tokens = list(Token.objects.filter(user=actor(request)))
    return {"items": tokens, "count": len(tokens)}


@router.post("/tokens", response={201: NewToken, **ERRORS})
def create_token(request: HttpRequest, body: TokenIn) -> Status[NewToken]:
    """The reply is the only place where the token is ever shown."""
    token, secret = issue_token(actor(request), body.name)
    return Status(201, NewToken(**dict(TokenOut.from_orm(token)), token=secret))


@router.delete("/tokens/{int:id}", response={204: None, **ERRORS})
def revoke_token(request: HttpRequest, id: int) -> Status[None]:
    found(Token.objects.filter(user=actor(request)), id).delete()
    return Status(204, None)
