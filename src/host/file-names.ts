import { isUtf8 } from "node:buffer";
import { listed } from "../contract/text.ts";

// Git accepts file names that are not UTF-8. In a string, each high byte of such a name is held as a private-use
// character, so that the name goes back to git and to the disk unchanged. Lone surrogates, which Python uses for
// this, would not survive Bun's `path.join`.

const ESCAPE = 0x10fe00;
const escapedByte = /([\u{10fe80}-\u{10feff}])/u;

export function decodeName(bytes: Buffer): string {
  const name = bytes.toString();
  if (isUtf8(bytes) && !escapedByte.test(name)) return name;
  return Array.from(bytes, (byte) => String.fromCodePoint(byte < 0x80 ? byte : ESCAPE + byte)).join("");
}

/** Names with a NUL between them. A large project has so many that decoding each by itself takes noticeable time. */
export function decodeNames(bytes: Buffer): string[] {
  const names = bytes.toString();
  if (isUtf8(bytes) && !escapedByte.test(names)) return names.split("\0");
  return bytes
    .toString("latin1")
    .split("\0")
    .map((name) => decodeName(Buffer.from(name, "latin1")));
}

export function encodeName(name: string): Buffer {
  const parts = name.split(escapedByte);
  return Buffer.concat(
    parts.map((part, at) =>
      at % 2 === 0 ? Buffer.from(part) : Buffer.of((part.codePointAt(0) ?? 0) - ESCAPE),
    ),
  );
}

/** The path in the form that `node:fs` takes. */
export function onDisk(path: string): string | Buffer {
  return escapedByte.test(path) ? encodeName(path) : path;
}

/** For names that leave the host: a byte that is not UTF-8 becomes the replacement character. */
export function printable(name: string): string {
  return encodeName(name).toString();
}

/** The first few of these names, for a sentence. */
export function listedFiles(paths: readonly string[]): string {
  return listed(paths.map(printable));
}
