# SPDX-License-Identifier: GPL-2.0
"""Runs on a node: what multiprocessing builds on shared memory and semaphores."""

import multiprocessing
from multiprocessing import shared_memory

WORKERS, ROUNDS = 3, 50


def count(value, barrier, queue, name, index):
    barrier.wait()
    for _ in range(ROUNDS):
        with value.get_lock():
            value.value += 1
    block = shared_memory.SharedMemory(name)
    block.buf[index] = index + 1
    block.close()
    queue.put(index)


def square(number):
    return number * number


if __name__ == "__main__":
    block = shared_memory.SharedMemory(create=True, size=WORKERS)
    shared = multiprocessing.Value("q"), multiprocessing.Barrier(WORKERS), multiprocessing.Queue()
    workers = [
        multiprocessing.Process(target=count, args=(*shared, block.name, index))
        for index in range(WORKERS)
    ]
    for worker in workers:
        worker.start()
    done = sorted(shared[2].get() for _ in workers)
    for worker in workers:
        worker.join()
    print(shared[0].value, done, list(block.buf))
    block.close()
    block.unlink()
    with multiprocessing.Pool(WORKERS) as pool:
        print(sum(pool.map(square, range(1000), 100)))
