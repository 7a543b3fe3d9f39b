import { stripVTControlCharacters } from "node:util";
import type { Mask } from "../secrets/mask.ts";

/** More is kept than is shown, because terminal escapes can be stripped only once the stream has ended. */
const SLACK = 64_000;

/** Keeps the start and the end of a stream of any length. Tools put their verdict last, so the end gets more. */
export class BoundedOutput {
  readonly #headBytes: number;
  readonly #tailBytes: number;
  #head = "";
  #tail = "";
  #dropped = false;

  constructor(headBytes = 2000, tailBytes = 4000) {
    this.#headBytes = headBytes;
    this.#tailBytes = tailBytes;
  }

  add(text: string): void {
    const room = this.#headBytes + SLACK - this.#head.length;
    this.#head += text.slice(0, room);
    this.#tail += text.slice(room);
    const held = this.#tailBytes + SLACK;
    if (this.#tail.length <= 2 * held) return;
    this.#tail = this.#tail.slice(-held);
    this.#dropped = true;
  }

  /** Masks before it cuts, since half a secret would not be recognised. `select` gets the text with its escapes. */
  text(mask: Mask = (text) => text, select = (raw: string): string => raw): string {
    const shown = (raw: string): string => mask(plain(select(raw)));
    if (this.#dropped) return this.#withoutMiddle(shown(this.#head), shown(this.#tail));
    const whole = shown(this.#head + this.#tail);
    const fits = Buffer.byteLength(whole) <= this.#headBytes + this.#tailBytes;
    return fits ? whole : this.#withoutMiddle(whole, whole);
  }

  #withoutMiddle(head: string, tail: string): string {
    const start = Buffer.from(head)
      .subarray(0, this.#headBytes)
      .toString()
      .replace(/\uFFFD$/, "");
    const end = Buffer.from(tail)
      .subarray(-this.#tailBytes)
      .toString()
      .replace(/^\uFFFD+/, "");
    return `${start}\n[… the middle of the output is left out …]\n${end}`;
  }
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: Node 20 leaves the text of window titles and links behind.
const operatingSystemCommand = /\x1b\][^\x07\x1b\n]*(\x07|\x1b\\)/g;

/** The text without terminal escapes and control characters. */
export function plain(text: string): string {
  return stripVTControlCharacters(text.replace(operatingSystemCommand, ""))
    .replace(/\r\n?/g, "\n")
    .replace(/[^\P{Cc}\n\t]/gu, "");
}
