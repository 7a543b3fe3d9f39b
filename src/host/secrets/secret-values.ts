import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import type { Environment } from "../../contract/home.ts";
import { isDefault } from "./public-values.ts";

/** A shorter value would also match ordinary words. */
const SHORTEST_SECRET = 8;

const secretName =
  /SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|(KEY|TOKEN)S?(_|$)|(^|_)(PASS|PAT|AUTH|DSN|COOKIE|SALT|WEBHOOK)(_|$)|_PWD$/;
/** These say where a secret is, or what kind it is. `GIT_CONFIG_KEY_0` holds the name of a git setting. */
const harmlessName =
  /_(FILE|PATH|DIR|SOCK|NAME|TYPE|HEADER|PROVIDER|METHOD|MODE)$|^GIT_CONFIG_KEY_|(^|_)(SORT|PARTITION|FOREIGN)_KEY$/;

/** The values of the variables whose names say that they are secret. */
export function secretValuesOf(variables: Environment): string[] {
  return Object.entries(variables).flatMap(([name, value = ""]) => {
    const words = name
      .replace(/([a-z])([A-Z])/g, "$1_$2")
      .replace(/[.-]/g, "_")
      .toUpperCase();
    if (!secretName.test(words) || harmlessName.test(words)) return [];
    if (isDefault(value.trim()) || (isAbsolute(value) && existsSync(value))) return [];
    return spellingsOf(value.trim()).filter((spelling) => spelling.length >= SHORTEST_SECRET);
  });
}

/** A value as it is, as JSON, a URL, hex and Base64 write it, and line by line, since output may indent or quote each line. */
function spellingsOf(value: string): string[] {
  if (value.length < SHORTEST_SECRET) return [];
  const inUrl = encodeURIComponent(Buffer.from(value).toString());
  const encoded = [JSON.stringify(value).slice(1, -1), inUrl, Buffer.from(value).toString("hex")];
  return [
    value,
    ...encoded,
    ...inBase64(Buffer.from(value)),
    ...value.split("\n").map((line) => line.trim()),
  ];
}

/** Base64 takes three bytes at a time, so the characters depend on where in a longer text the value begins. */
function inBase64(bytes: Buffer): string[] {
  return [0, 1, 2].map((start) =>
    bytes.subarray(start, bytes.length - ((bytes.length - start) % 3)).toString("base64"),
  );
}
