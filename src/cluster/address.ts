import { isAbsolute } from "node:path";
import { messageOf, RelayError } from "../contract/errors.ts";

const EXAMPLE = "postgres://user:password@host:5432/database";
/** Each of these turns TLS on. */
const TLS_FILES = ["sslrootcert", "sslcert", "sslkey"];

/** By the words of Node and PostgreSQL. The first that fits counts. */
const tlsAdvice: [RegExp, string][] = [
  [/altnames/, "In TEAM_RELAY_CLUSTER, use a host that the server's certificate names."],
  [/certificate has expired/, "Give the server a new certificate."],
  [
    /self.signed certificate|unable to (verify|get).* certificate/,
    "In TEAM_RELAY_CLUSTER, set sslrootcert to the authority that signed the server's certificate.",
  ],
  [
    /pg_hba\.conf.*(no encryption|SSL off)/,
    "If the server requires TLS, set sslmode=verify-full in TEAM_RELAY_CLUSTER. Otherwise add this machine to its pg_hba.conf.",
  ],
  [
    /does not support SSL/,
    "A database on another machine needs TLS. Give the server a certificate, and name your own authority in TEAM_RELAY_CLUSTER with sslrootcert. On a network that you trust, you can add sslmode=disable instead.",
  ],
];

/** The cluster's database. Only `url` holds the password, and it goes to the driver alone. */
export interface Address {
  readonly url: string;
  /** Host, port and database. */
  readonly name: string;
  /** It is on another machine, and the URL turns TLS off. */
  readonly isExposed: boolean;
  /** An error's message, without the password. */
  describe(error: unknown): string;
}

/** No refusal quotes the value, since a password may be anywhere in a URL that is wrong. */
export function parseAddress(given: string | undefined): Address {
  const url = given?.trim();
  if (!url)
    throw new RelayError("INVALID_SETTINGS", `Set TEAM_RELAY_CLUSTER to the cluster's database: ${EXAMPLE}`);
  const parsed = /^postgres(ql)?:\/\//.test(url) && URL.canParse(url) ? new URL(url) : undefined;
  // With a bare /, ? or # in the password, its beginning would pass for the port, and its rest for the database.
  if (!parsed || parsed.hash || /@/.test(parsed.pathname + [...parsed.searchParams.keys()].join()))
    throw new RelayError(
      "INVALID_SETTINGS",
      `TEAM_RELAY_CLUSTER is not a PostgreSQL URL. Write it as ${EXAMPLE}, and percent-encode any / ? # or @ in the password.`,
    );
  const files = TLS_FILES.filter((name) => parsed.searchParams.get(name));
  // The hub opens them, and it runs in a folder of its own.
  const relative = files.find((name) => !isAbsolute(parsed.searchParams.get(name) ?? ""));
  if (relative)
    throw new RelayError("INVALID_SETTINGS", `In TEAM_RELAY_CLUSTER, ${relative} must be an absolute path.`);
  const passwords = [parsed.password, parsed.searchParams.get("password")].flatMap((each) => each || []);
  const host = parsed.searchParams.get("host") ?? parsed.host;
  const isLocal = /^($|\/|%2F|(localhost|127(\.\d+){3}|\[::1\])(:|$))/i.test(host);
  const mode = parsed.searchParams.get("sslmode");
  const ssl = parsed.searchParams.get("ssl");
  const isOff = mode ? mode === "disable" : files.length === 0 && (ssl === "0" || ssl === "false");
  const addsTls = !isLocal && !mode && !ssl && files.length === 0;
  return {
    url: addsTls ? `${url.replace(/\?$/, "")}${parsed.search ? "&" : "?"}sslmode=verify-full` : url,
    name: `${host}${parsed.pathname}`,
    isExposed: !isLocal && isOff,
    describe(error) {
      // A host name with several addresses fails with one error for each, and no message of its own.
      const causes = error instanceof AggregateError ? error.errors : [error];
      const message = causes.map(messageOf).join("; ");
      return passwords.reduce((text, password) => text.replaceAll(password, "***"), message);
    },
  };
}

export function unavailable(address: Address, error: unknown): RelayError {
  if (error instanceof RelayError) return error;
  const cause = address.describe(error);
  const advice =
    tlsAdvice.find(([failure]) => failure.test(cause))?.[1] ??
    "Check TEAM_RELAY_CLUSTER and the server, then try again.";
  return new RelayError(
    "CLUSTER_UNAVAILABLE",
    `The cluster's database at ${address.name} cannot be used: ${cause}. ${advice}`,
  );
}
