import crypto from "node:crypto";
import { syncBuiltinESMExports } from "node:module";

/** A stream of choices that depends on its name alone. */
export function randomOf(name: string | number) {
  let block = Buffer.alloc(0);
  let blocks = 0;
  function fraction() {
    if (block.length === 0) block = crypto.createHash("sha512").update(`${name} ${blocks++}`).digest();
    const value = block.readUInt32BE() / 2 ** 32;
    block = block.subarray(4);
    return value;
  }
  /** Both ends included. */
  const between = (low: number, high: number) => low + Math.floor(fraction() * (high - low + 1));
  return {
    between,
    chance: (probability: number) => fraction() < probability,
    pick: <Item>(items: readonly Item[]) => items[between(0, items.length - 1)],
  };
}

export type Random = ReturnType<typeof randomOf>;

/** Makes the ids and room codes that the source draws follow from the seed. Returns the function that undoes it. */
export function seedIds(seed: string | number) {
  const { between } = randomOf(`ids ${seed}`);
  const hex = (digits: number) =>
    between(0, 16 ** digits - 1)
      .toString(16)
      .padStart(digits, "0");
  const uuid = () => `${hex(8)}-${hex(4)}-4${hex(3)}-8${hex(3)}-${hex(6)}${hex(6)}`;
  const { randomUUID, randomInt } = crypto;
  Object.assign(crypto, { randomUUID: uuid, randomInt: (low, end) => between(low, end - 1) });
  Object.assign(globalThis.crypto, { randomUUID: uuid });
  syncBuiltinESMExports();
  return () => {
    Object.assign(crypto, { randomUUID, randomInt });
    Reflect.deleteProperty(globalThis.crypto, "randomUUID");
    syncBuiltinESMExports();
  };
}
