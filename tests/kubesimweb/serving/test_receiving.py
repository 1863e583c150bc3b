from tests.support.servers import child_of

PIECE = b" " * 2**20


def test_a_strangers_large_body_is_not_kept(server):
    web = child_of(server, "daphne")
    sizes = [web.memory_info().rss]

    def body():
        for _ in range(300):
            yield PIECE
        sizes.append(web.memory_info().rss)

    reply = server.api.post("/runs", content=body(), headers={"Authorization": "Bearer wrong"})

    assert reply.status_code == 401
    assert sizes[1] - sizes[0] < 150 * len(PIECE)
