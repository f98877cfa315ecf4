// Keeps the JIT compiler, the collector, worker threads, the thread pool and a child process busy.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import { isMainThread, parentPort, Worker } from "node:worker_threads";
import { gzip } from "node:zlib";

async function compute() {
  let total = 0;
  for (let round = 0; round < 20; round++) {
    const text = JSON.stringify(Array.from({ length: 20000 }, (_, i) => ({ i, name: `n${i * round}` })));
    total += JSON.parse(text).length + (await promisify(gzip)(text)).length;
  }
  return total;
}

if (isMainThread) {
  const replies = [1, 2].map(() => once(new Worker(import.meta.filename), "message"));
  console.log(await compute(), await Promise.all(replies), execFileSync("echo", ["child"]).toString());
} else {
  parentPort.postMessage(await compute());
}
