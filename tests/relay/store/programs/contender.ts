import { createInterface } from "node:readline";
import { tryLock } from "../../../../src/relay/store/lock.ts";

console.log("ready");
for await (const file of createInterface({ input: process.stdin }))
  console.log(tryLock(file) ? "won" : "lost");
