import { isSecretWord } from "./secret-words.ts";

// Each repetition here is bounded, or can start only once in a word, so that the time stays linear.

const escapeByte = String.raw`(?:\x1b|\\u001b|\\x1b)`;
const terminalEscape = new RegExp(
  String.raw`${escapeByte}[\]P^_][^\x07\x1b]{0,2048}(?:\x07|\x1b\\)|(?:${escapeByte}\[|\x9b)[0-?]{0,64}[ -/]{0,8}[@-~]|\x1b[ -/]?[0-~]`,
  "gi",
);

const owner =
  "account|organi[sz]ation|org|workspace|project|team|tenant|user|username|customer|subscription|consumer|profile|resource|owner|login";
const credential =
  "api[ _-]?key|key(?: provided)?|(?:access|refresh|auth|session|id)[ _-]?token|token|secret|password|authorization|cookie";
const reference = "(?:request|session|trace|correlation|activity|ray|client)[ _-]?id|session|ref";
const label = `(?<![a-z])(?:${owner}|${credential}|${reference})(?:[ _-]?(?:id|name|number|slug|alias))?`;
const quoted = String.raw`"[^"\n]{1,200}"|'[^'\n]{1,200}'|\x60[^\x60\n]{1,200}\x60|“[^”\n]{1,200}”|<[^>\n]{1,200}>`;
const bareValue = String.raw`[^\s"'\x60,;()[\]{}]{0,500}[^\s"'\x60,;()[\]{}.:]`;
const ordinaryWord =
  "is|was|has|have|had|does|did|and|or|to|in|on|of|for|with|at|as|by|that|which|not|will|can|cannot|may|must|because|are|the|this|your|please|limits?|quota|tier|plan|level|settings|usage|rate|balance|per|type|id|name|you|we|exceeded";

const pathSegment = String.raw`[^\s\\/"'\x60:<>|,;()]+`;
/** A folder's name may hold spaces. That shows when a separator follows within a few words. */
const pathTail = String.raw`(?:${pathSegment}(?: ${pathSegment}){0,3}[\\/]+){0,40}(?:[^\s"'\x60<>|,;()]*[^\s"'\x60<>|,;().:])?`;
const domain =
  "com|net|org|io|ai|dev|app|cloud|co|cn|de|uk|eu|fr|jp|sh|ms|xyz|tech|aws|goog|internal|local|lan|corp|test|example|invalid";

const redactions: [RegExp, string][] = [
  // https://console.example/w/42
  [/[a-z]{0,12}:\/\/(?:[^\s"'`<>，。]*[^\s"'`<>，。.,;:)\]])?/gi, "[url]"],
  // arn:aws:iam::1234:user/ci
  [/\barn:aws[^\s"'`,]*/g, "[id]"],
  // ft:gpt-4o:acme::a1
  [/\b(ft:[\w.-]{1,60}):[\w:-]+/g, "$1:[id]"],
  // dev@example.com
  [/(?<![\p{L}\p{N}_.+%*-])[\p{L}\p{N}_.+%*-]+(?:@|%40)[\p{L}*][\p{L}\p{N}.*-]*(?<!\.)/giu, "[email]"],
  [/(?<![\w.+%-])[\w.+%-]+@\d[\w-]{0,60}\.[a-z][a-z.]*(?<!\.)/gi, "[email]"],
  // Bearer abc.123
  [/\b(Bearer|Basic) (?!(?:token|auth\w*|plan|tier)\b)[\w.~+/=*-]{6,}/g, "$1 [id]"],
  // 10.0.0.7:8080, fe80::1, and ids such as A1B2:3C4D:5E6F:7A8B:9C0D
  [/(?<!\d\.?)(?:\d{1,3}\.){3}\d{1,3}(?::\d{1,5})?(?!\d)/g, "[address]"],
  [
    /(?<!\w)(?:(?:[\da-f]{1,8}:){4,8}[\da-f]{1,8}|(?:[\da-f]{1,4}:){1,7}:[\da-f:]{0,40}|::[\da-f:]{1,40})(?!\w)/gi,
    "[address]",
  ],
  // my-resource.openai.azure.com/v1, but not the provider Z.ai
  [
    new RegExp(
      String.raw`(?<![\w.-])(?![xz]\.ai(?![/.]\w))(?:[\w-]{1,63}\.){1,8}(?:${domain})(?![\w-]|\.\w)(?::\d+)?(?:[/?][^\s"'\x60<>,)]*)?`,
      "gi",
    ),
    "[url]",
  ],
  // "/home/dev/My Files", C:\Users\dev, \\server\share, ~/.config, ../a
  [/(["'`])(?:[a-z]:[\\/]|~?\/[^/\s"'`]{1,100}\/)[^"'`\n]{0,500}\1/gi, "[path]"],
  [
    new RegExp(
      String.raw`(?<![\w.\\/\]-])(?:[a-z]:[\\/]+|\\\\+|(?:~|\.\.?)[\\/]|/(?=[^\s/]{1,255}[/.]\w|[^\s/]{1,255}/\.))${pathTail}`,
      "gi",
    ),
    "[path]",
  ],
  // src/app/main.ts, but not vendor/model-4.5
  [/(?<![\w.\\/-])[\w.-]+[\\/][\w.\\/-]{0,255}\.[a-z]{1,5}(?![\w-]|\.\w)/gi, "[path]"],
  // projects/acme/locations/…
  [
    /\b(projects|organizations|orgs|workspaces?|accounts|subscriptions|resourceGroups|users|teams)\/[\w.-]+/gi,
    "$1/[id]",
  ],
  // "workspace": "Acme", organization (Acme), key=abc
  [new RegExp(String.raw`(${label}(?:["']? ?[:=] ?| ))(?:${quoted}|\([^)\n]{1,200}\))`, "gi"), "$1[id]"],
  [
    new RegExp(String.raw`(${label}["']? ?[:=] ?)(?!(?:${ordinaryWord}|bearer|basic)\s)${bareValue}`, "gi"),
    "$1[id]",
  ],
  // you (dev42) have reached…
  [/\b(you) \([^)\n]{1,100}\)/gi, "$1 [id]"],
  // workspace Acme Labs
  [
    new RegExp(
      String.raw`\b((?:${owner}|Account|Workspace|Organi[sz]ation|Project|Team|User) )(?!ID\b|API\b)\p{Lu}[\p{L}\p{N}_'’&-]*(?: \p{Lu}[\p{L}\p{N}_'’&-]*){0,3}`,
      "gu",
    ),
    "$1[id]",
  ],
  // project acme-prod, request id 7, for account acme
  [
    new RegExp(
      String.raw`(${label} )(?!(?:rate|per|re|non|top)-)(?=[a-z]{0,40}(?:\d|[_.-]\w))${bareValue}`,
      "gi",
    ),
    "$1[id]",
  ],
  [
    new RegExp(
      String.raw`(\b(?:for|in|of|on|from|by|as) (?:${owner}) )(?!(?:${ordinaryWord})\b)${bareValue}`,
      "gi",
    ),
    "$1[id]",
  ],
  [
    new RegExp(
      String.raw`(\b(?:${owner}) )(?!(?:${ordinaryWord})\b)\w{1,40}(?= (?:has|is|was|does|exceeded|reached)\b)`,
      "gi",
    ),
    "$1[id]",
  ],
];

function redactWord(word: string): string {
  const stop = word.endsWith(".") ? "." : "";
  return isSecretWord(word) ? `[id]${stop}` : word;
}

/** A provider's text on one line, without what identifies a person, an account or a machine. */
export function sanitize(text: string): string {
  if (typeof text !== "string") return "";
  // Invisible characters go first: one inside a key would hide it from the rules.
  const visible = text
    .replace(terminalEscape, "")
    .replace(/\s+/g, " ")
    .replace(/[\p{Cc}\p{Cf}]/gu, "")
    .replace(/\\([/"])/g, "$1");
  return redactions
    .reduce((rest, [pattern, replacement]) => rest.replace(pattern, replacement), visible)
    .replace(/[\w*•…+/.=-]+/g, redactWord)
    .trim();
}
