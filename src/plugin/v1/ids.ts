let counter = 0;

/** An id in OpenCode's own form, which sorts by time: its views order messages and parts by id. */
export function ascendingId(prefix: "msg" | "prt", now: number): string {
  counter = (counter + 1) % 0x1000;
  const time = BigInt.asUintN(48, BigInt(now) * 0x1000n + BigInt(counter));
  return `${prefix}_${time.toString(16).padStart(12, "0")}${crypto.randomUUID().replaceAll("-", "").slice(-14)}`;
}
