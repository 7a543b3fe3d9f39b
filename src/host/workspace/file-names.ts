import { isUtf8 } from "node:buffer";

// Git accepts file names that are not UTF-8. In a string, each high byte of such a name is held as a lone
// surrogate (as in Python's PEP 383), so that the name goes back to git and to the disk unchanged.

const ESCAPE = 0xdc00;
const escapedByte = /([\udc80-\udcff])/u;

export function decodeName(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return Array.from(bytes, (byte) => String.fromCharCode(byte < 0x80 ? byte : ESCAPE + byte)).join("");
}

export function encodeName(name: string): Buffer {
  const parts = name.split(escapedByte);
  return Buffer.concat(
    parts.map((part, at) => (at % 2 === 0 ? Buffer.from(part) : Buffer.of(part.charCodeAt(0) - ESCAPE))),
  );
}

/** The path in the form that `node:fs` takes. */
export function onDisk(path: string): string | Buffer {
  return escapedByte.test(path) ? encodeName(path) : path;
}

/** For names that leave the host. A lone surrogate is not valid in a prompt or a report. */
export function printable(name: string): string {
  return encodeName(name).toString();
}
