import { type Extent, endOfLine, extentOfObject, opensObject } from "./json-object.ts";
import { type Block, blockAfter, blockOpenedBy, isForeign } from "./listing.ts";
import { type Marker, type MarkerName, markerOf } from "./marker.ts";

/** The last signal of a text, cut into its parts and not yet read for a role. */
export interface WrittenSignal {
  marker: MarkerName;
  /** The prose above the marker, without signals of other kinds. */
  before: string;
  /** The prose after the marker, without the JSON object. */
  after: string;
  json?: { source: string; extent: Extent };
}

interface Found {
  marker: Marker;
  start: number;
  /** The line on which the fence around the marker opens, and the one on which it closes. */
  fence?: { start: number; end?: number };
  json?: { start: number; extent: Extent };
}

const signalField =
  /[{,\s]["'“]?(?:note|summary|phase|verdict|steps|findings|evidence|deliverables|fixes|answer|removedTests)["'”]?\s*:/i;
const objectLead = /^[\s*]*(?:`+(?:json[c5]?\s*)?)?\{/i;
const fenceOpening = /(?<!`)`+(?:json[c5]?)?$/i;

/** Where on this line an object begins: first on it, or after a colon on the marker's own line. */
function objectStartIn(line: string, onMarkerLine: boolean): number | undefined {
  const lead = objectLead.exec(line);
  if (lead) return lead[0].length - 1;
  const colon = onMarkerLine ? /:\s*`?\{/.exec(line) : null;
  return colon ? colon.index + colon[0].length - 1 : undefined;
}

function findAll(text: string): Found[] {
  const all: Found[] = [];
  let block: Block | undefined;
  let fence: Found["fence"];
  let previous: string | undefined;

  for (let start = 0, end = 0; start < text.length; start = end + 1) {
    end = endOfLine(text, start);
    const line = text.slice(start, end);
    const inListing = block !== undefined && (block.type !== "fence" || block.content === "foreign");
    block = block ? blockAfter(block, line, previous) : blockOpenedBy(line, previous);
    if (block?.type === "fence") fence ??= { start };
    else if (fence) {
      fence.end = start;
      fence = undefined;
    }
    if (line.trim()) previous = line;

    const marker = isForeign(block) ? undefined : markerOf(line);
    if (marker) all.push({ marker, start, ...(fence && { fence }) });

    const last = all.at(-1);
    if (!last || last.json || (inListing && !marker)) continue;
    const from = start + (marker?.length ?? 0);
    const offset = objectStartIn(text.slice(from, end), marker !== undefined);
    if (offset === undefined || !opensObject(text, from + offset)) continue;

    const json = { start: from + offset, extent: extentOfObject(text, from + offset) };
    const source = text.slice(json.start, json.extent.end);
    const lead = text.slice(last.start + last.marker.length, json.start + 1).slice(0, 64);
    // Further down, an object with none of a signal's fields is a sample within the prose.
    if (signalField.test(source) || objectLead.exec(lead)?.[0] === lead) last.json = json;
    end = endOfLine(text, json.extent.end);
  }
  return all;
}

function proseBefore(text: string, last: Found, earlier: Found[]): string {
  const cuts = earlier.map(({ marker, start, json }) => {
    const repeated = marker.name === last.marker.name;
    return { start, end: repeated ? start + marker.length : (json?.extent.end ?? endOfLine(text, start)) };
  });
  if (last.fence) cuts.push({ start: last.fence.start, end: endOfLine(text, last.fence.start) });

  let prose = "";
  let from = 0;
  for (const { start, end } of cuts.sort((a, b) => a.start - b.start)) {
    prose += text.slice(from, start);
    from = Math.max(from, end);
  }
  return (prose + text.slice(from, last.start)).trim();
}

function proseAfter(text: string, { marker, start, fence, json }: Found): string {
  const from = start + marker.length;
  const closing = fence?.end ?? text.length;
  const between = (begin: number, end: number): string =>
    closing < begin || closing >= end
      ? text.slice(begin, end)
      : text.slice(begin, closing) + text.slice(endOfLine(text, closing), end);

  if (!json) return between(from, text.length).replace(marker.wrapper, "").trim();
  const lead = between(from, json.start).trim().replace(fenceOpening, "");
  const tail = between(json.extent.end, text.length).replace(/^[\s`*_.,;}]+/, "");
  return `${lead.replace(marker.wrapper, "").trim()}\n${tail}`.trim();
}

export function findSignal(reply: string): WrittenSignal | undefined {
  const text = reply.replace(/\r\n/g, "\n");
  const earlier = findAll(text);
  const last = earlier.pop();
  if (!last) return undefined;
  const { json } = last;
  return {
    marker: last.marker.name,
    before: proseBefore(text, last, earlier),
    after: proseAfter(text, last),
    ...(json && { json: { source: text.slice(json.start, json.extent.end), extent: json.extent } }),
  };
}
