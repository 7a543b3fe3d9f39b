import { expect, it } from "vitest";
import { createGuard } from "../../../src/a2a/push/guard.ts";
import { systemClock } from "../../../src/contract/clock.ts";

// The guard only sorts addresses. Nothing here connects anywhere.

const verdict = (allow, addresses, url = "http://hook.test:8080/") =>
  createGuard(allow, async () => addresses, systemClock)
    .addressesOf(new URL(url))
    .then(
      () => "passed",
      ({ reason }) => reason ?? "crashed",
    );

it.each([
  "127.0.0.1",
  "127.9.9.9",
  "0.0.0.0",
  "10.1.2.3",
  "172.16.5.4",
  "192.168.7.7",
  "100.64.3.3",
  "169.254.7.7",
  "224.0.0.9",
  "::1",
  "::",
  "fe80::7",
  "fd12::7",
  "::ffff:10.1.2.3",
  "::7f00:1",
  "64:ff9b::a01:203",
  "2002:a01:203::",
])("bars a name that resolves to %s, even beside a public address", async (address) =>
  expect(await verdict([], ["11.22.33.44", address])).toBe("INVALID_PARAMS"),
);

it.each(["11.22.33.44", "2a00:1::7"])("passes a name that resolves to %s", async (address) =>
  expect(await verdict([], [address])).toBe("passed"),
);

it.each(["http://2130706433/", "http://0x7f.1/", "http://[::ffff:127.0.0.1]/"])(
  "sees loopback in %s",
  async (url) => expect(await verdict([], ["11.22.33.44"], url)).toBe("INVALID_PARAMS"),
);

it.each([
  ["Hook.Test", "passed"],
  ["hook.test:8080", "passed"],
  ["10.1.2.3", "passed"],
  ["10.0.0.0/8", "passed"],
  ["hook.test:9090", "INVALID_PARAMS"],
  ["test", "INVALID_PARAMS"],
  ["10.2.0.0/16", "INVALID_PARAMS"],
  ["fd00::/8", "INVALID_PARAMS"],
])("with %s in webhookAllow, a private address is %s", async (entry, expected) =>
  expect(await verdict([entry], ["10.1.2.3"])).toBe(expected),
);
