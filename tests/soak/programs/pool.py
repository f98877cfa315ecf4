"""Shares work among processes, started in each of the ways that Python has."""
import multiprocessing
import zlib


def checksum(seed):
    text = " ".join(str(number * seed) for number in range(60000)).encode()
    return zlib.crc32(zlib.compress(text))


if __name__ == "__main__":
    for method in "fork", "spawn", "forkserver":
        with multiprocessing.get_context(method).Pool(2) as pool:
            print(method, pool.map(checksum, range(1, 9)))
