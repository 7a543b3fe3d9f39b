import { stripVTControlCharacters } from "node:util";
import type { Mask } from "../secrets/mask.ts";

const headLength = 2000;
const tailLength = 4000;
/** Escapes are stripped at the end, when none is split over chunks any more, so more is held than is shown. */
const slack = 16;

/** Keeps the start and the end of a stream of any length. Tools put their verdict last, so the end gets more. */
export class BoundedOutput {
  #head = "";
  #tail = "";
  #dropped = false;

  add(text: string): void {
    const room = headLength * slack - this.#head.length;
    this.#head += text.slice(0, room);
    this.#tail += text.slice(room);
    if (this.#tail.length <= 2 * tailLength * slack) return;
    this.#tail = this.#tail.slice(-tailLength * slack);
    this.#dropped = true;
  }

  /** Masks before it cuts, since half a secret would not be recognised. */
  text(mask: Mask = (text) => text): string {
    if (this.#dropped) return withoutMiddle(mask(plain(this.#head)), mask(plain(this.#tail)));
    const whole = mask(plain(this.#head + this.#tail));
    return Buffer.byteLength(whole) <= headLength + tailLength ? whole : withoutMiddle(whole, whole);
  }
}

function withoutMiddle(head: string, tail: string): string {
  const start = Buffer.from(head)
    .subarray(0, headLength)
    .toString()
    .replace(/\uFFFD$/, "");
  const end = Buffer.from(tail)
    .subarray(-tailLength)
    .toString()
    .replace(/^\uFFFD+/, "");
  return `${start}\n[… the middle of the output is left out …]\n${end}`;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: Node 20 leaves the text of window titles and links behind.
const operatingSystemCommand = /\x1b\][^\x07\x1b\n]*(\x07|\x1b\\)/g;

function plain(text: string): string {
  return stripVTControlCharacters(text.replace(operatingSystemCommand, ""))
    .replace(/\r\n?/g, "\n")
    .replace(/[^\P{Cc}\n\t]/gu, "");
}
