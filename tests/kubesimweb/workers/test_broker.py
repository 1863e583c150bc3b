from concurrent.futures import ThreadPoolExecutor
from queue import Empty

from kombu import Connection

from kubesimweb.workers.broker import Transport


def test_each_message_reaches_exactly_one_of_several_readers(tmp_path):
    def channel():
        return Connection(transport=Transport, transport_options={"folder": tmp_path}).channel()

    def write():
        writer = channel()
        for number in range(300):
            writer._put("runs", number)

    def read(_):
        reader, taken = channel(), []
        while not writing.done() or reader._size("runs"):
            try:
                taken.append(reader._get("runs"))
            except Empty:
                continue
        return taken

    with ThreadPoolExecutor(4) as pool:
        writing = pool.submit(write)
        taken = [number for numbers in pool.map(read, range(3)) for number in numbers]

    assert sorted(taken) == list(range(300))
