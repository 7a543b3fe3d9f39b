import { expect, test } from "vitest";
import { parseAddress } from "../../src/cluster/address.ts";

test("neither the database's name nor an error holds the password", () => {
  for (const url of [
    "postgres://ann:s3cret@db:5432/relay",
    " postgresql://ann@db:5432/relay?password=s3cret\n",
  ]) {
    const address = parseAddress(url);

    expect(address.name).toBe("db:5432/relay");
    expect(address.describe(new AggregateError([new Error("No s3cret"), new Error("Down")]))).toBe(
      "No ***; Down",
    );
  }
});

test.each([
  "redis://:s3cret@db",
  "host=db password=s3cret",
  "postgres://ann:s3cret#1@db/relay",
  "postgres://ann:12/s3cret@db/relay",
  "postgres://ann:12?s3cret@db/relay",
])("a wrong URL is refused without being quoted (%#)", (url) => {
  expect(() => parseAddress(url)).toThrow(/^TEAM_RELAY_CLUSTER is not a PostgreSQL URL(?!.*s3cret)/);
});

test.each([
  ["db.example.com/relay", true],
  ["db.example.com/relay?sslmode=disable", true],
  ["localhost.example.com/relay", true],
  ["db.example.com/relay?sslmode=verify-full", false],
  ["db.example.com/relay?sslrootcert=/etc/ca.pem", false],
  ["127.0.0.1:5432/relay", false],
  ["/relay?host=/run/postgresql", false],
])("whether postgres://%s crosses a network in the clear", (rest, isExposed) => {
  expect(parseAddress(`postgres://${rest}`).isExposed).toBe(isExposed);
});

test.each(["sslrootcert=ca.pem", "sslcert=~/me.pem", "sslkey=../me.key"])(
  "%s is refused, since the hub does not run in the user's folder",
  (file) => {
    expect(() => parseAddress(`postgres://db/relay?${file}`)).toThrow(/must be an absolute path/);
  },
);
