import type { Home } from "../../contract/home.ts";
import { readEnvironmentRecord } from "../environment/record.ts";
import { Cache } from "./cache.ts";

export async function cacheOf({ home, runId }: { home: Home; runId: string }): Promise<Cache> {
  const { cacheSize } = await readEnvironmentRecord(home, runId);
  return new Cache(home.cache, cacheSize * 1e9);
}
