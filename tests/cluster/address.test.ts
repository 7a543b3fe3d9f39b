import pg from "pg";
import { expect, test } from "vitest";
import { parseAddress, unavailable } from "../../src/cluster/address.ts";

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
  ["db.example.com/relay", false],
  ["db.example.com/relay?sslmode=disable", true],
  ["localhost.example.com/relay?ssl=0", true],
  ["db.example.com/relay?sslmode=verify-full", false],
  ["db.example.com/relay?sslrootcert=/etc/ca.pem", false],
  ["127.0.0.1:5432/relay", false],
  ["/relay?host=/run/postgresql", false],
])("whether postgres://%s crosses a network in the clear", (rest, isExposed) => {
  expect(parseAddress(`postgres://${rest}`).isExposed).toBe(isExposed);
});

test.each([
  ["ann:pw@db.example.com/relay", {}],
  ["db.example.com/relay?", {}],
  ["localhost.example.com/relay?application_name=x", {}],
  ["localhost/relay?host=10.0.0.5", {}],
  ["db.example.com/relay?sslmode=disable", false],
  ["127.0.0.1/relay", false],
  ["/relay?host=/run/postgresql", false],
])("for postgres://%s, the driver's TLS options are %j", (rest, ssl) => {
  const client = new pg.Client({ connectionString: parseAddress(`postgres://${rest}`).url });
  expect(client.ssl).toEqual(ssl);
});

test.each([
  ["The server does not support SSL connections", /sslrootcert.*sslmode=disable/],
  [
    "Hostname/IP does not match certificate's altnames: Host: db.",
    /a host that the server's certificate names/,
  ],
  ["unable to verify the first certificate", /sslrootcert to the authority that signed/],
  ["self-signed certificate in certificate chain", /sslrootcert to the authority that signed/],
  ["certificate has expired", /a new certificate/],
  [
    'no pg_hba.conf entry for host "::1", user "relay", database "relay", no encryption',
    /sslmode=verify-full/,
  ],
])("the failure %j is reported with its own way to go on", (cause, advice) => {
  expect(unavailable(parseAddress("postgres://db/relay"), new Error(cause)).message).toMatch(advice);
});

test.each(["sslrootcert=ca.pem", "sslcert=~/me.pem", "sslkey=../me.key"])(
  "%s is refused, since the hub does not run in the user's folder",
  (file) => {
    expect(() => parseAddress(`postgres://db/relay?${file}`)).toThrow(/must be an absolute path/);
  },
);
