import { once } from "node:events";
import { openStore } from "../../../../src/relay/store/store.ts";

const store = await openStore(String(process.argv[2]));
await store.transaction((db) => db.cooldown.create({ data: { model: "acknowledged", until: 1 } }));
await store.transaction(async (db) => {
  await db.cooldown.create({ data: { model: "unfinished", until: 1 } });
  console.log("writing");
  await once(process.stdin.resume(), "end");
});
